# c1: kept by hand
admissionConfig:
  pluginConfig:
    # c2: alpha
    PodPreset:
      configuration: {apiVersion: v1, disable: false, kind: DefaultAdmissionConfig} # c3
    openshift.io/ImagePolicy:
      configuration:
        executionRules:
        - matchImageAnnotations:
          - key: images.openshift.io/deny-execution
            value: 'true'
          reject: yes
apiVersion: v1
auditConfig: {enabled: True, maximumRetainedFiles: 010, policyFile: }
controllers: '*'
corsAllowedOrigins:
  # c4: anchored, in any case
  - (?i)//127\.0\.0\.1(:|\z)
  - (?i)//master\.example(:|\z) # c5
etcdClientInfo:
  urls: [
    "https://etcd1.example:2379", # c6
    "https://etcd2.example:2379"
  ] # c7

imageConfig:
  format: openshift/origin-${component}:${version} # c8
  latest: false
kind: MasterConfig
kubernetesMasterConfig:
  apiServerArguments: # c9
    runtime-config:
    - apis/settings.k8s.io/v1alpha1=true # c10
  controllerArguments: # c11
  podEvictionTimeout:
  schedulerArguments: null
  servicesNodePortRange: ""
  staticNodeNames: []
masterClients:
  externalKubernetesClientConnectionOverrides: &id001
    burst: 400 # c12
    qps: 2.0e+2
  openshiftLoopbackClientConnectionOverrides: *id001 # c13
networkConfig:
  clusterNetworkCIDR: 10.128.0.0/14
  hostSubnetLength: 9
# c14: as servicesSubnet
  serviceNetworkCIDR: 172.30.0.0/16
  # c15
oauthConfig:
  identityProviders:
  - name: ldap
    provider:
      bindPassword: "p#ss: \"wörd\""
      ca: /etc/pki/ldap.crt
projectConfig:
  projectRequestMessage: >
    Ask for a project
    by mail:
      ops@example.com
volumeConfig: {} # c16
# c17
