apiVersion: v1
kind: Namespace
metadata:
  name: openshift-sdn
  annotations:
    # Empty, so that the cluster's default node selector does not apply.
    openshift.io/node-selector: ""
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: openshift-sdn
  name: sdn
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sdn-cluster-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "cluster-reader"}
subjects:
- {kind: ServiceAccount, namespace: openshift-sdn, name: sdn}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sdn-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:sdn-reader"}
subjects:
- {kind: ServiceAccount, namespace: openshift-sdn, name: sdn}
