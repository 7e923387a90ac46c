#!/bin/bash
# Shortcuts that reach this member with its peer certificate.
etcdctl2() { etcdctl --ca-file /etc/etcd/ca.crt --cert-file /etc/etcd/peer.crt --key-file /etc/etcd/peer.key --endpoints "https://{{.This.IP}}:2379" "$@"; }
etcdctl3() { ETCDCTL_API=3 etcdctl --cacert /etc/etcd/ca.crt --cert /etc/etcd/peer.crt --key /etc/etcd/peer.key --endpoints "https://{{.This.IP}}:2379" "$@"; }
