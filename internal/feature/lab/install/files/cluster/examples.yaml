{{- $from := "docker.io/centos/%s-centos7:latest"}}{{if .Product.Enterprise}}{{$from = "registry.access.redhat.com/rhscl/%s-rhel7:latest"}}{{end -}}
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata: {name: nodejs, namespace: openshift}
spec:
  tags:
  - name: "6"
    from: {kind: DockerImage, name: "{{printf $from "nodejs-6"}}"}
  - name: latest
    from: {kind: ImageStreamTag, name: "6"}
---
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata: {name: python, namespace: openshift}
spec:
  tags:
  - name: "2.7"
    from: {kind: DockerImage, name: "{{printf $from "python-27"}}"}
  - name: "3.6"
    from: {kind: DockerImage, name: "{{printf $from "python-36"}}"}
  - name: latest
    from: {kind: ImageStreamTag, name: "3.6"}
  # An administrator added this tag.
  - name: in-house
    from: {kind: DockerImage, name: "registry.example.com/platform/python:stable"}
---
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata: {name: postgresql, namespace: openshift}
spec:
  tags:
  - name: "9.6"
    from: {kind: DockerImage, name: "{{printf $from "postgresql-96"}}"}
  - name: latest
    from: {kind: ImageStreamTag, name: "9.6"}
---
apiVersion: template.openshift.io/v1
kind: Template
metadata: {name: postgresql-ephemeral, namespace: openshift}
objects:
- apiVersion: v1
  kind: Service
  metadata: {name: postgresql}
  spec:
    ports:
    - port: 5432
