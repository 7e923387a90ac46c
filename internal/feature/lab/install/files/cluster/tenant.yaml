apiVersion: apps/v1
kind: Deployment
metadata: {name: {{.}}-service, namespace: {{.}}}
spec:
  selector:
    matchLabels: {app: {{.}}-service}
  template:
    metadata:
      labels: {app: {{.}}-service, tier: backend, track: stable, team: {{.}}}
      annotations:
        openshift.io/generated-by: OpenShiftNewApp
        prometheus.io/path: /internal/metrics
        prometheus.io/port: "9090"
        prometheus.io/scrape: "true"
    spec:
      containers:
      - name: service
        image: docker-registry.default.svc:5000/{{.}}/service@sha256:6c3c624b58dbbcd3c0dd82b4c53f04194d1247c6eebdaab7c610cf7d66709b3b
        args: [--listen=:8080, --metrics=:9090, --config=/etc/service/settings.yaml, --shutdown-grace=20s]
        ports:
        - {name: http, containerPort: 8080}
        - {name: metrics, containerPort: 9090}
        env:
        - {name: DATABASE_URL, value: "postgresql://postgresql.{{.}}.svc.cluster.local:5432/service?sslmode=verify-full"}
        - {name: CACHE_URL, value: "redis://redis.{{.}}.svc.cluster.local:6379/0"}
        - {name: QUEUE_URL, value: "amqp://broker.{{.}}.svc.cluster.local:5672/jobs"}
        - {name: TRACING_URL, value: "http://collector.tracing.svc.cluster.local:14268/api/traces"}
        - {name: JAVA_OPTIONS, value: "-XX:+UseParallelGC -XX:MaxRAMFraction=2 -Dfile.encoding=UTF-8"}
        - {name: LOG_LEVEL, value: info}
        - {name: TZ, value: UTC}
        - {name: POD_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
        - {name: POD_NAMESPACE, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}}
        resources:
          requests: {cpu: 10m, memory: 48Mi}
          limits: {cpu: 500m, memory: 512Mi}
        livenessProbe:
          httpGet: {path: /internal/alive, port: 8080, scheme: HTTP}
          initialDelaySeconds: 30
          periodSeconds: 10
        readinessProbe:
          httpGet: {path: /internal/ready, port: 8080, scheme: HTTP}
          initialDelaySeconds: 5
          periodSeconds: 10
        volumeMounts:
        - {name: facts, mountPath: /etc/service/pod, readOnly: true}
      volumes:
      - name: facts
        downwardAPI:
          items:
          - {path: labels, fieldRef: {apiVersion: v1, fieldPath: metadata.labels}}
