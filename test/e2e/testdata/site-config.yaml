# A merge patch for master-config.yaml: what people add over the years.
admissionConfig:
  pluginConfig:
    AlwaysPullImages:
      configuration: {apiVersion: v1, kind: DefaultAdmissionConfig, disable: false}
    ClusterResourceOverride:
      configuration: {apiVersion: v1, kind: ClusterResourceOverrideConfig, memoryRequestToLimitPercent: 25}
    PodNodeConstraints:
      configuration: {apiVersion: v1, kind: PodNodeConstraintsConfig, nodeSelectorLabelBlacklist: [kubernetes.io/hostname]}
    ProjectRequestLimit:
      configuration: {apiVersion: v1, kind: ProjectRequestLimitConfig, limits: [{maxProjects: 0}]}
    RunOnceDuration:
      location: /opt/site/run-once.yaml
auditConfig:
  enabled: true
  auditFilePath: /var/log/audit/api.log
  logFormat: json
  policyFile: /opt/site/audit.yaml
  webHookKubeConfig: /opt/site/collector.kubeconfig
  webHookMode: blocking
imagePolicyConfig:
  allowedRegistriesForImport: [{domainName: registry.example.com}]
kubernetesMasterConfig:
  apiServerArguments:
    experimental-encryption-provider-config: [/opt/site/encryption.yaml]
    event-ttl: [15m]
  controllerArguments:
    node-monitor-grace-period: [60s]
oauthConfig:
  identityProviders:
  - name: on-call
    challenge: true
    login: true
    mappingMethod: claim
    provider: {apiVersion: v1, kind: HTPasswdPasswordIdentityProvider, file: /etc/origin/users.htpasswd}
  - name: corp
    login: true
    mappingMethod: lookup
    provider:
      apiVersion: v1
      kind: LDAPPasswordIdentityProvider
      url: ldaps://127.0.0.1:9/ou=people?uid
      attributes: {id: [dn]}
      ca: /opt/site/ldap-ca.crt
      bindDN: cn=reader
      bindPassword: {file: /opt/site/bind}
  - name: sso
    mappingMethod: claim
    provider: {apiVersion: v1, kind: RequestHeaderIdentityProvider, clientCA: /opt/site/sso-ca.crt, headers: [X-Remote-User]}
  - name: github
    login: true
    mappingMethod: claim
    provider: {apiVersion: v1, kind: GitHubIdentityProvider, clientID: site, clientSecret: {file: /opt/site/github}, organizations: [site]}
  templates:
    login: /opt/site/login.html
servingInfo:
  minTLSVersion: VersionTLS12
  namedCertificates:
  - {certFile: /opt/site/console.crt, keyFile: /opt/site/console.key, names: [console.example.com]}
