# The controller manager keeps the cluster's id in this ConfigMap.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: cluster-info-configmap, namespace: kube-service-catalog}
rules:
- {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-info], verbs: [get, list, watch, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: cluster-info-configmap-binding, namespace: kube-service-catalog}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cluster-info-configmap}
subjects:
- {kind: ServiceAccount, name: service-catalog-controller, namespace: kube-service-catalog}
---
apiVersion: v1
kind: Service
metadata:
  name: controller-manager
  namespace: kube-service-catalog
  annotations: {prometheus.io/scrape: "true", prometheus.io/scheme: https}
spec:
  selector: {app: controller-manager}
  ports:
  - {name: secure, port: 443, targetPort: 6443}
