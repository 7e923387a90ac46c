#!/bin/bash
# Without these the node turns NotReady. While the pod only waits, they are another SDN's.
if [[ -f /tmp/owns-cni ]]; then
  rm -f /etc/cni/net.d/80-openshift-network.conf /host/opt/cni/bin/openshift-sdn
fi
