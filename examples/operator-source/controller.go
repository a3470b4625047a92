package controller

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
)

const cacheUser int64 = 999

type Cache struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

// +kubebuilder:rbac:groups=example.com,resources=caches,verbs=get;list;watch;update
// +kubebuilder:rbac:groups="",resources=pods,verbs=create

func podFor(cache *Cache, scheme *runtime.Scheme) (*corev1.Pod, error) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: cache.Name, Namespace: cache.Namespace}}
	pod.Spec.Containers = []corev1.Container{{Name: "cache", Image: "registry.example.com/cache:1.0"}}
	pod.Spec.SecurityContext = &corev1.PodSecurityContext{
		RunAsUser: ptr.To(cacheUser),
	}
	return pod, ctrl.SetControllerReference(cache, pod, scheme)
}
