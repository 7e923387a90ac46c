apiVersion: apiregistration.k8s.io/v1beta1
kind: APIService
metadata: {name: v1beta1.servicecatalog.k8s.io}
spec:
  group: servicecatalog.k8s.io
  version: v1beta1
  groupPriorityMinimum: 20
  versionPriority: 10
  insecureSkipTLSVerify: true
  service: {namespace: kube-service-catalog, name: apiserver}
