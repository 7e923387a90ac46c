--- # v1 Namespace /openshift-web-console
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    openshift.io/node-selector: ""
  name: openshift-web-console
--- # v1 ServiceAccount openshift-web-console/webconsole
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app: openshift-web-console
  name: webconsole
  namespace: openshift-web-console
--- # v1 Service openshift-web-console/webconsole
apiVersion: v1
kind: Service
metadata:
  annotations:
    prometheus.io/scheme: https
    prometheus.io/scrape: "true"
    service.alpha.openshift.io/serving-cert-secret-name: webconsole-serving-cert
  labels:
    app: openshift-web-console
  name: webconsole
  namespace: openshift-web-console
spec:
  ports:
  - name: https
    port: 443
    targetPort: 8443
  selector:
    webconsole: "true"
--- # apps/v1 Deployment openshift-web-console/webconsole
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app: openshift-web-console
    webconsole: "true"
  name: webconsole
  namespace: openshift-web-console
spec:
  replicas: 3
  selector:
    matchLabels:
      app: openshift-web-console
      webconsole: "true"
  strategy:
    rollingUpdate:
      maxUnavailable: 100%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: openshift-web-console
        webconsole: "true"
      name: webconsole
    spec:
      containers:
      - command:
        - /usr/bin/origin-web-console
        - --audit-log-path=-
        - -v=0
        - --config=/var/webconsole-config/webconsole-config.yaml
        image: registry.example.com/openshift/image:v3.10
        imagePullPolicy: IfNotPresent
        livenessProbe:
          exec:
            command:
            - /bin/sh
            - -c
            - |
              #!/bin/sh
              # The console reads its configuration once, so a change has to restart it.
              first_seen=/tmp/webconsole-config.hash
              now=$(md5sum /var/webconsole-config/webconsole-config.yaml) || exit 1
              [ -s "$first_seen" ] || echo "$now" >"$first_seen"
              if [ "$now" != "$(cat "$first_seen")" ]; then
                echo "the configuration is newer than this container"
                exit 1
              fi
              curl -k -f https://0.0.0.0:8443/console/
        name: webconsole
        ports:
        - containerPort: 8443
        readinessProbe:
          httpGet:
            path: /healthz
            port: 8443
            scheme: HTTPS
        resources:
          requests:
            cpu: 100m
            memory: 100Mi
        volumeMounts:
        - mountPath: /var/serving-cert
          name: serving-cert
        - mountPath: /var/webconsole-config
          name: webconsole-config
      nodeSelector:
        node-role.kubernetes.io/master: "true"
      serviceAccountName: webconsole
      volumes:
      - name: serving-cert
        secret:
          defaultMode: 288
          secretName: webconsole-serving-cert
      - configMap:
          defaultMode: 288
          name: webconsole-config
        name: webconsole-config
