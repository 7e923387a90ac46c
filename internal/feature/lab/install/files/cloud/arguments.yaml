{{with .CloudProvider}}
    cloud-config:
    - /etc/origin/cloudprovider/{{.}}.conf
    cloud-provider:
    - {{.}}
{{- end -}}
