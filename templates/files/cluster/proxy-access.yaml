apiVersion: v1
kind: Namespace
metadata:
  name: kube-proxy-and-dns
  annotations:
    # Empty, so that the cluster's default node selector does not apply.
    openshift.io/node-selector: ""
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: kube-proxy-and-dns
  name: proxy
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: proxy-cluster-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "cluster-reader"}
subjects:
- {kind: ServiceAccount, namespace: kube-proxy-and-dns, name: proxy}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: proxy-node-proxier
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:node-proxier"}
subjects:
- {kind: ServiceAccount, namespace: kube-proxy-and-dns, name: proxy}
