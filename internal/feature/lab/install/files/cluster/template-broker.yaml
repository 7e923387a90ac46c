apiVersion: extensions/v1beta1
kind: DaemonSet
metadata: {name: apiserver, namespace: openshift-template-service-broker}
spec:
  updateStrategy: {type: RollingUpdate}
  template:
    metadata:
      labels: {apiserver: "true"}
    spec:
      nodeSelector: {{json .RouterSelector}}
      containers:
      - name: c
        image: {{json (.CatalogImage "template-service-broker")}}
        command: [/usr/bin/template-service-broker, start, template-service-broker, --secure-port=8443]
