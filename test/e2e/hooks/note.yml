- name: Ask the first master about this node
  command: "{{ first_master_client_binary }} get node {{ l_kubelet_node_name }} -o json --config=/etc/origin/master/admin.kubeconfig"
  delegate_to: "{{ groups.oo_first_master.0 }}"
  register: node

- name: Note whether it is cordoned
  shell: echo cordoned={{ (node.stdout | from_json).spec.unschedulable | default(false) | lower }} {{ balancer_token }} >>/var/tmp/hooks

- debug:
    msg: the balancer takes {{ balancer_token }}
