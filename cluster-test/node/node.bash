# A kubelet and CRI-O in an emulated machine, which reaches nothing but the API server. It needs control-plane.bash.
#
#   CRIO, PINNS
#       The paths of CRI-O's two programs.

NODE_FILES=$(dirname "${BASH_SOURCE[0]}")
NODE_PACKAGES=(conmon containernetworking-plugins crun kmod libseccomp2 libsqlite3-0 linux-image-cloud-amd64 mount skopeo)
# The API server dials the node by this name, and so reaches the forwarded port.
NODE=127.0.0.1
API_IN_GUEST=10.0.2.100:6443
CONTROLLERS+=,persistentvolume-binder,pv-protection,pvc-protection

# The node starts with the images of $WORK/images in its store.
start_node() {
  local debian
  debian=$("$NODE_FILES/debian.sh" "${NODE_PACKAGES[@]}")
  write_disk "$debian"
  start scheduler kube-scheduler --kubeconfig=admin.kubeconfig --bind-address=127.0.0.1 --secure-port=0 --leader-elect=false
  start_machine "$debian"
  START_TIMEOUT=${START_TIMEOUT:-1200} await node node_is_ready
  # The controller that would do this also evicts the pods of a slow node, so it is off.
  kubectl patch node $NODE -p '{"spec": {"taints": []}}' >/dev/null
}

stop_node() {
  stop node scheduler
  rm -f "$WORK/disk"
}

node_is_ready() {
  kubectl wait --for condition=Ready --timeout 10s node $NODE || { sleep 5 && false; }
}

# write_disk DEBIAN
write_disk() {
  local root=$WORK/root
  cp -a "$1" "$root"
  cp -r "$NODE_FILES/guest" "$root/node"
  cp -r "$WORK/images" "$WORK/tls.crt" "$WORK/tls.key" "$root/node"
  cp "$CRIO" "$root/usr/bin/crio"
  cp "$PINNS" "$root/usr/bin/pinns"
  cp "$(command -v kubelet)" "$root/usr/bin/kubelet"
  echo "port: $KUBELET_PORT" >>"$root/node/kubelet.yaml"
  sed "s|127.0.0.1:$API_PORT\"|$API_IN_GUEST\", tls-server-name: 127.0.0.1|; s|$WORK/|/node/|" "$WORK/admin.kubeconfig" \
    >"$root/node/kubeconfig"
  mke2fs -q -t ext4 -O ^has_journal -d "$root" "$WORK/disk" 16G >/dev/null
  rm -rf "$root"
}

# start_machine DEBIAN: the kernel has NVMe and ext4 built in, so it needs no initrd.
start_machine() {
  local network=user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:$KUBELET_PORT-:$KUBELET_PORT
  network+=",guestfwd=tcp:$API_IN_GUEST-cmd:$1/usr/bin/busybox nc 127.0.0.1 $API_PORT"
  start node qemu-system-x86_64 -accel tcg -machine q35 -cpu qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt -smp 1 -m 3072 \
    -nodefaults -display none -serial stdio -no-reboot -kernel "$1"/boot/vmlinuz-* \
    -append "console=ttyS0 quiet panic=-1 mitigations=off root=/dev/nvme0n1 rw init=/node/init" \
    -drive file=disk,format=raw,if=none,id=disk,cache=unsafe -device nvme,drive=disk,serial=node \
    -netdev "$network" -device virtio-net-pci,netdev=net,romfile=
}
