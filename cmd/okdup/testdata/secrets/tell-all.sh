#!/bin/bash
# Stands for any program that prints what it should not.
master=/etc/origin/master
cat $master/{master-config.yaml,master.env,session-secrets.yaml,ca.key,admin.kubeconfig,bootstrap.kubeconfig} /etc/origin/htpasswd \
	/etc/origin/cloudprovider/* /etc/etcd/etcd.conf /etc/yum.conf /etc/yum.repos.d/* /root/.docker/config.json
[[ -e /root/told ]] && exit
touch /root/told
# Without their names, only those can be hidden that okdup has read somewhere.
echo planted-ssh-1 planted-s3-12 planted-session-10 planted-sudo-18 planted-yum-32 planted-cloud-36 planted env 30
cat /etc/origin/htpasswd $master/session-secrets.yaml
exit 1
