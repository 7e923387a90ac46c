# What people put on hosts by hand, and the inventory knows nothing of.
set -e
for file in /etc/sysconfig/atomic-openshift-*; do
	printf '%s\n' 'DB_PASSWORD="planted env 30"' 'ALL_PROXY=socks5://me:planted-socks-31@proxy.test' >>"$file"
done
echo 'proxy_password=planted-yum-32' >>/etc/yum.conf
printf '%s\n' '[off]' 'enabled=0' 'baseurl=https://me:planted-repo-33@repo.test/' 'password=planted-repo-34' >/etc/yum.repos.d/off.repo
printf '%s\n' '[spare]' 'enabled=0' 'baseurl=https://me:planted-old-35@repo.test/' >/etc/yum.repos.d/spare.repo
printf '%s\n' 'SecretAccessKey = planted-cloud-36' >>/etc/origin/cloudprovider/aws.conf
echo '# the resolver has api_token=planted-comment-37' >>/etc/NetworkManager/dispatcher.d/99-origin-dns.sh
printf '{"auths": {"other.test": {"auth": "%s"}}}\n' "$(printf me:planted-docker-38 | base64 -w0)" >/root/.docker/config.json
printf '%s\n' 'Environment="HTTP_PROXY=http://me:planted-unit-39@proxy.test" "VAULT_TOKEN=planted-unit-40"' >>/etc/systemd/system/atomic-openshift-node.service
sed -i 's|^kubeletArguments:.*|&\n  manifest-url: ["https://me:planted-node-41@pods.test/"]\n  manifest-url-header: ["X-Key:planted-node-42"]|' /etc/origin/node/node-config.yaml
if [[ -e /etc/etcd/etcd.conf ]]; then
	echo 'ETCD_DISCOVERY_PROXY=http://me:planted-etcd-43@proxy.test' >>/etc/etcd/etcd.conf
	echo 'carol:$2y$05$planted44' >>/etc/origin/htpasswd
fi
