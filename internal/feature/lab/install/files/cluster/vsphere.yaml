apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "system:vsphere-cloud-provider"}
rules: [{apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "system:vsphere-cloud-provider"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:vsphere-cloud-provider"}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: vsphere-cloud-provider}]
