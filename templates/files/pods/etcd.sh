#!/bin/sh
set -e

#include env-file.sh

export_env_file /etc/etcd/etcd.conf
exec etcd
