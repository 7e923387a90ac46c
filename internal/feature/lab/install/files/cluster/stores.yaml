{{- $logging := .Elasticsearch}}{{range $logging.Members}}
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata:
  name: {{.}}
  namespace: {{json $logging.Namespace}}
  labels: {provider: openshift, component: es, logging-infra: elasticsearch}
spec:
  replicas: 1
  selector: {deploymentconfig: {{.}} }
  strategy: {type: Recreate}
  template:
    metadata:
      labels: {provider: openshift, component: es, logging-infra: elasticsearch, deploymentconfig: {{.}} }
    spec:
      nodeSelector: {{json $logging.Selector}}
      containers:
      - {name: elasticsearch, image: "registry.example.com/logging/elasticsearch:v3.9"}
{{- end}}
{{- $metrics := .Cassandra}}{{range $metrics.Members}}
---
apiVersion: v1
kind: ReplicationController
metadata:
  name: {{.}}
  namespace: {{$metrics.Namespace}}
  labels: {metrics-infra: hawkular-cassandra, name: hawkular-cassandra, type: hawkular-cassandra}
spec:
  replicas: 1
  selector: {name: {{.}} }
  template:
    metadata:
      labels: {metrics-infra: hawkular-cassandra, name: {{.}}, type: hawkular-cassandra}
    spec:
      nodeSelector: {{json $metrics.Selector}}
      containers:
      - {name: {{.}}, image: "registry.example.com/metrics/cassandra:v3.9"}
{{- end}}
