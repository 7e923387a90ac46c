# The files that testdata/site-config.yaml names, most of them where no static pod would see them.
mkdir -p /opt/site /var/log/audit
cd /opt/site
signer=(--signer-cert=/etc/origin/master/ca.crt --signer-key=/etc/origin/master/ca.key --signer-serial=/etc/origin/master/ca.serial.txt)
oc adm ca create-server-cert "${signer[@]}" --hostnames=console.example.com --cert=console.crt --key=console.key
cp /etc/origin/master/ca.crt ldap-ca.crt
cp /etc/origin/master/front-proxy-ca.crt sso-ca.crt
echo 'alice:{SHA}W8r/fyL/UzygmbNAjq2HbA67qac=' >/etc/origin/users.htpasswd
printf 'a bind password' >bind
printf 'a client secret' >github
oc adm create-login-template | sed 's/<title>.*</<title>The site login</' >login.html
printf 'apiVersion: audit.k8s.io/v1beta1\nkind: Policy\nrules:\n- {level: Metadata, users: [alice]}\n- level: None\n' >audit.yaml
printf 'apiVersion: v1\nkind: RunOnceDurationConfig\nactiveDeadlineSecondsOverride: 3600\n' >run-once.yaml
cat >encryption.yaml <<END
kind: EncryptionConfig
apiVersion: v1
resources:
- resources: [secrets]
  providers:
  - aescbc: {keys: [{name: first, secret: $(head -c 32 /dev/urandom | base64)}]}
  - identity: {}
END
cat >collector.kubeconfig <<END
apiVersion: v1
kind: Config
clusters: [{name: collector, cluster: {server: "https://127.0.0.1:9", certificate-authority-data: $(base64 -w0 ldap-ca.crt)}}]
contexts: [{name: collector, context: {cluster: collector}}]
current-context: collector
END
