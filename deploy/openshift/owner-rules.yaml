# A rule for every kind would also match bindings and access reviews, which are never stored. OpenShift's kube-apiserver
# operator then reports VirtualResourceAdmissionError. So these rules name what operators usually create.
- op: replace
  path: /spec/rules
  value:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources:
        - configmaps/*
        - endpoints/*
        - limitranges/*
        - namespaces/*
        - nodes/*
        - persistentvolumeclaims/*
        - persistentvolumes/*
        - pods/*
        - podtemplates/*
        - replicationcontrollers/*
        - resourcequotas/*
        - secrets/*
        - serviceaccounts/*
        - services/*
    - apiVersions: [v1]
      resources: ["*/*"]
      operations: [CREATE, UPDATE]
      # Add the group of any other custom resource whose version is v1.
      apiGroups:
        - admissionregistration.k8s.io
        - apiextensions.k8s.io
        - apiregistration.k8s.io
        - apps
        - apps.openshift.io
        - autoscaling
        - batch
        - build.openshift.io
        - cert-manager.io
        - console.openshift.io
        - coordination.k8s.io
        - discovery.k8s.io
        - gateway.networking.k8s.io
        - image.openshift.io
        - monitoring.coreos.com
        - networking.k8s.io
        - policy
        - rbac.authorization.k8s.io
        - route.openshift.io
        - scheduling.k8s.io
        - security.openshift.io
        - storage.k8s.io
    # Everything that the operator objects to has the version v1, so other versions need no list of groups.
    - apiGroups: ["*"]
      apiVersions: [v1alpha1, v1alpha2, v1alpha3, v1beta1, v1beta2, v1beta3, v2alpha1, v2beta1, v2, v3]
      resources: ["*/*"]
      operations: [CREATE, UPDATE]
