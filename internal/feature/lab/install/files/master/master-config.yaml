admissionConfig:
  pluginConfig:
    BuildDefaults:
      configuration:
        apiVersion: v1
        env: []
        kind: BuildDefaultsConfig
        resources:
          limits: {}
          requests: {}
    BuildOverrides:
      configuration:
        apiVersion: v1
        kind: BuildOverridesConfig
{{- if not .Bootstrapped}}
    PodPreset:
      configuration:
        apiVersion: v1
        disable: false
        kind: DefaultAdmissionConfig
{{- end}}
    openshift.io/ImagePolicy:
      configuration:
        apiVersion: v1
        executionRules:
        - matchImageAnnotations:
          - key: images.openshift.io/deny-execution
            value: 'true'
          name: execution-denied
          onResources:
          - resource: pods
          - resource: builds
          reject: true
          skipOnResolutionFailure: true
        kind: ImagePolicyConfig
aggregatorConfig:
  proxyClientInfo:
    certFile: aggregator-front-proxy.crt
    keyFile: aggregator-front-proxy.key
apiLevels:
- v1
apiVersion: v1
{{- with .Audit}}
auditConfig:
{{yaml 2 .}}
{{- end}}
authConfig:
  requestHeader:
    clientCA: front-proxy-ca.crt
    clientCommonNames:
    - aggregator-front-proxy
    extraHeaderPrefixes:
    - X-Remote-Extra-
    groupHeaders:
    - X-Remote-Group
    usernameHeaders:
    - X-Remote-User
controllerConfig:
  election:
    lockName: openshift-master-controllers
  serviceServingCert:
    signer:
      certFile: service-signer.crt
      keyFile: service-signer.key
controllers: '*'
corsAllowedOrigins:
{{- range .ServerNames .This}}
- (?i)//{{regexp .}}(:|\z)
{{- end}}
dnsConfig:
  bindAddress: 0.0.0.0:8053
  bindNetwork: tcp4
etcdClientInfo:
  ca: master.etcd-ca.crt
  certFile: master.etcd-client.crt
  keyFile: master.etcd-client.key
  urls:
{{- range .EtcdMembers}}
  - https://{{.NodeName}}:2379
{{- end}}
etcdStorageConfig:
  kubernetesStoragePrefix: kubernetes.io
  kubernetesStorageVersion: v1
  openShiftStoragePrefix: openshift.io
  openShiftStorageVersion: v1
imageConfig:
  format: {{yaml 0 (.ImageFormatAt .Release)}}
  latest: false
{{- if .Bootstrapped}}
imagePolicyConfig:
  internalRegistryHostname: docker-registry.default.svc:5000
{{- end}}
kind: MasterConfig
kubeletClientInfo:
  ca: ca-bundle.crt
  certFile: master.kubelet-client.crt
  keyFile: master.kubelet-client.key
  port: 10250
kubernetesMasterConfig:
  apiServerArguments:
{{- template "cloud/arguments.yaml" .}}
{{- if not .Bootstrapped}}
    runtime-config:
    - apis/settings.k8s.io/v1alpha1=true
{{- end}}
    storage-backend:
    - etcd3
    storage-media-type:
    - application/vnd.kubernetes.protobuf
  controllerArguments:
{{- template "cloud/arguments.yaml" .}}
{{- if .This.Containerized}}
    flex-volume-plugin-dir:
    - "/etc/origin/kubelet-plugins/volume/exec"
{{- end}}
{{- if .Bootstrapped}}
    cluster-signing-cert-file:
    - /etc/origin/master/ca.crt
    cluster-signing-key-file:
    - /etc/origin/master/ca.key
{{- end}}
  masterCount: {{len .Masters}}
  masterIP: {{.This.IP}}
  podEvictionTimeout:
  proxyClientInfo:
    certFile: master.proxy-client.crt
    keyFile: master.proxy-client.key
  schedulerArguments:
  schedulerConfigFile: /etc/origin/master/scheduler.json
  servicesNodePortRange: ""
  servicesSubnet: {{.ServiceCIDR}}
  staticNodeNames: []
masterClients:
  externalKubernetesClientConnectionOverrides:
    acceptContentTypes: application/vnd.kubernetes.protobuf,application/json
    burst: 400
    contentType: application/vnd.kubernetes.protobuf
    qps: 200
  externalKubernetesKubeConfig: ""
  openshiftLoopbackClientConnectionOverrides:
    acceptContentTypes: application/vnd.kubernetes.protobuf,application/json
    burst: 600
    contentType: application/vnd.kubernetes.protobuf
    qps: 300
  openshiftLoopbackKubeConfig: openshift-master.kubeconfig
masterPublicURL: {{.URL .PublicHost}}
networkConfig:
{{- if not .Bootstrapped}}
  clusterNetworkCIDR: {{.ClusterCIDR}}
{{- end}}
  clusterNetworks:
  - cidr: {{.ClusterCIDR}}
    hostSubnetLength: {{.HostSubnetLength}}
  externalIPNetworkCIDRs:
  - 0.0.0.0/0
{{- if not .Bootstrapped}}
  hostSubnetLength: {{.HostSubnetLength}}
{{- end}}
  networkPluginName: {{.NetworkPlugin}}
  serviceNetworkCIDR: {{.ServiceCIDR}}
oauthConfig:
  assetPublicURL: {{.URL .PublicHost}}/console/
  grantConfig:
    method: auto
  identityProviders:
{{yaml 2 .IdentityProviders}}
  masterCA: ca-bundle.crt
  masterPublicURL: {{.URL .PublicHost}}
  masterURL: {{.URL .APIHost}}
  sessionConfig:
    sessionMaxAgeSeconds: 3600
    sessionName: ssn
    sessionSecretsFile: /etc/origin/master/session-secrets.yaml
  tokenConfig:
    accessTokenMaxAgeSeconds: 86400
    authorizeTokenMaxAgeSeconds: 500
pauseControllers: false
policyConfig:
  bootstrapPolicyFile: /etc/origin/master/policy.json
  openshiftInfrastructureNamespace: openshift-infra
  openshiftSharedResourcesNamespace: openshift
projectConfig:
  defaultNodeSelector: "{{join (pairs .DefaultSelector) ","}}"
  projectRequestMessage: ""
  projectRequestTemplate: ""
  securityAllocator:
    mcsAllocatorRange: s0:/2
    mcsLabelsPerProject: 5
    uidAllocatorRange: 1000000000-1999999999/10000
routingConfig:
  subdomain: "{{.Subdomain}}"
serviceAccountConfig:
  limitSecretReferences: false
  managedNames:
  - default
  - builder
  - deployer
  masterCA: ca-bundle.crt
  privateKeyFile: serviceaccounts.private.key
  publicKeyFiles:
  - serviceaccounts.public.key
servingInfo:
  bindAddress: 0.0.0.0:{{.APIPort}}
  bindNetwork: tcp4
  certFile: master.server.crt
  clientCA: ca.crt
  keyFile: master.server.key
  maxRequestsInFlight: 500
{{- with .NamedCertificates}}
  namedCertificates:
{{yaml 2 .}}
{{- end}}
  requestTimeoutSeconds: 3600
volumeConfig:
  dynamicProvisioningEnabled: true
