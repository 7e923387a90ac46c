package master

// The flags that the validation of origin v3.9.0, v3.10.0 and v3.11.0 accepts.

var apiServer = component{
	common: `address admission-control admission-control-config-file advertise-address allow-privileged anonymous-auth apiserver-count
		audit-log-format audit-log-maxage audit-log-maxbackup audit-log-maxsize audit-log-path audit-policy-file
		audit-webhook-batch-buffer-size audit-webhook-batch-initial-backoff audit-webhook-batch-max-size audit-webhook-batch-max-wait
		audit-webhook-batch-throttle-burst audit-webhook-batch-throttle-qps audit-webhook-config-file audit-webhook-mode
		authentication-token-webhook-cache-ttl authentication-token-webhook-config-file authorization-mode authorization-policy-file
		authorization-webhook-cache-authorized-ttl authorization-webhook-cache-unauthorized-ttl
		authorization-webhook-config-file basic-auth-file bind-address cert-dir client-ca-file cloud-config cloud-provider
		contention-profiling cors-allowed-origins default-watch-cache-size delete-collection-workers deserialization-cache-size
		enable-aggregator-routing enable-bootstrap-token-auth enable-garbage-collector enable-logs-handler enable-swagger-ui
		endpoint-reconciler-type etcd-cafile etcd-certfile etcd-compaction-interval etcd-keyfile etcd-prefix etcd-quorum-read etcd-servers
		etcd-servers-overrides event-ttl experimental-encryption-provider-config external-hostname feature-gates insecure-bind-address
		insecure-port kubelet-certificate-authority kubelet-client-certificate kubelet-client-key kubelet-https kubelet-port
		kubelet-preferred-address-types kubelet-read-only-port kubelet-timeout kubernetes-service-node-port master-service-namespace
		max-connection-bytes-per-sec max-mutating-requests-inflight max-requests-inflight min-request-timeout oidc-ca-file oidc-client-id
		oidc-groups-claim oidc-groups-prefix oidc-issuer-url oidc-username-claim oidc-username-prefix port profiling
		proxy-client-cert-file proxy-client-key-file repair-malformed-updates request-timeout requestheader-allowed-names
		requestheader-client-ca-file requestheader-extra-headers-prefix requestheader-group-headers requestheader-username-headers
		runtime-config secure-port service-account-key-file service-account-lookup service-cluster-ip-range service-node-port-range
		ssh-keyfile ssh-user storage-backend storage-media-type storage-versions target-ram-mb tls-cert-file
		tls-cipher-suites tls-min-version tls-private-key-file tls-sni-cert-key token-auth-file watch-cache watch-cache-sizes`,
	only39:  `experimental-keystone-ca-file experimental-keystone-url public-address-override`,
	upTo310: `authorization-rbac-super-user storage-version tls-ca-file`,
	since310: `audit-log-batch-buffer-size audit-log-batch-max-size audit-log-batch-max-wait audit-log-batch-throttle-burst
		audit-log-batch-throttle-enable audit-log-batch-throttle-qps audit-log-mode audit-webhook-batch-throttle-enable
		audit-webhook-initial-backoff disable-admission-plugins enable-admission-plugins etcd-count-metric-poll-period
		http2-max-streams-per-connection oidc-signing-algs service-account-api-audiences service-account-issuer
		service-account-signing-key-file`,
	since311: `audit-log-truncate-enabled audit-log-truncate-max-batch-size audit-log-truncate-max-event-size audit-log-version
		audit-webhook-truncate-enabled audit-webhook-truncate-max-batch-size audit-webhook-truncate-max-event-size audit-webhook-version
		oidc-required-claim`,
}

var controllerManager = component{
	common: `address allocate-node-cidrs allow-untagged-cloud attach-detach-reconcile-sync-period cidr-allocator-type cloud-config
		cloud-provider cluster-cidr cluster-name cluster-signing-cert-file cluster-signing-key-file concurrent-deployment-syncs
		concurrent-endpoint-syncs concurrent-gc-syncs concurrent-namespace-syncs concurrent-replicaset-syncs
		concurrent-resource-quota-syncs concurrent-service-syncs concurrent-serviceaccount-token-syncs concurrent_rc_syncs
		configure-cloud-routes contention-profiling controller-start-interval controllers deleting-pods-burst deleting-pods-qps
		deployment-controller-sync-period disable-attach-detach-reconcile-sync enable-dynamic-provisioning enable-garbage-collector
		enable-hostpath-provisioner enable-taint-manager experimental-cluster-signing-duration feature-gates flex-volume-plugin-dir
		horizontal-pod-autoscaler-downscale-delay horizontal-pod-autoscaler-sync-period horizontal-pod-autoscaler-tolerance
		horizontal-pod-autoscaler-upscale-delay horizontal-pod-autoscaler-use-rest-clients
		insecure-experimental-approve-all-kubelet-csrs-for-group kube-api-burst kube-api-content-type kube-api-qps kubeconfig
		large-cluster-size-threshold leader-elect leader-elect-lease-duration leader-elect-renew-deadline leader-elect-resource-lock
		leader-elect-retry-period master min-resync-period namespace-sync-period node-cidr-mask-size node-eviction-rate
		node-monitor-grace-period node-monitor-period node-startup-grace-period node-sync-period openshift-config pod-eviction-timeout
		port profiling pv-recycler-increment-timeout-nfs pv-recycler-minimum-timeout-hostpath pv-recycler-minimum-timeout-nfs
		pv-recycler-pod-template-filepath-hostpath pv-recycler-pod-template-filepath-nfs pv-recycler-timeout-increment-hostpath
		pvclaimbinder-sync-period register-retry-count resource-quota-sync-period root-ca-file route-reconciliation-period
		secondary-node-eviction-rate service-account-private-key-file service-cluster-ip-range terminated-pod-gc-threshold
		unhealthy-zone-threshold use-service-account-credentials`,
	only39:  `service-sync-period`,
	only310: `tls-ca-file`,
	since310: `bind-address cert-dir external-cloud-volume-plugin http2-max-streams-per-connection secure-port tls-cert-file
		tls-cipher-suites tls-min-version tls-private-key-file tls-sni-cert-key`,
}
