package loss

import (
	"bytes"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/okdup/okdup/internal/wire"
)

// ID names an object. A kind that is neither Kubernetes's nor OpenShift's has its group after a dot.
type ID struct{ Kind, Namespace, Name string }

func (id ID) String() string { return id.Kind + " " + path.Join(id.Namespace, id.Name) }

// rawKind stands for whatever etcd holds that is no object.
const rawKind = "etcd key"

// object is a value of etcd.
type object struct {
	ID
	apiVersion string
	meta       metav1.ObjectMeta
	// body is all but the type and the metadata. It is nil if the value cannot be read.
	body tree
	// whole is false if the body has protobuf's numbers for some of its fields.
	whole bool
	value []byte
}

var (
	protobufPrefix  = []byte("k8s\x00")
	encryptedPrefix = []byte("k8s:enc:")
)

// decode never fails: what cannot be read has a name, and no body.
func decode(key string, value []byte) *object {
	o := &object{value: value}
	var err error
	if envelope, isProtobuf := bytes.CutPrefix(value, protobufPrefix); isProtobuf {
		err = o.readProtobuf(envelope)
	} else {
		err = o.readJSON(value)
	}
	if err != nil || o.Kind == "" {
		return unreadable(key, value)
	}
	o.Namespace, o.Name = o.meta.Namespace, o.meta.Name
	if group := path.Dir(o.apiVersion); !builtIn(group) {
		o.Kind += "." + group
	}
	remove(o.body, "apiVersion", "kind", "metadata")
	return o
}

func builtIn(group string) bool {
	return slices.Contains([]string{".", "apps", "autoscaling", "batch", "extensions", "policy"}, group) ||
		strings.HasSuffix(group, ".k8s.io") || strings.HasSuffix(group, ".openshift.io")
}

func unreadable(key string, value []byte) *object {
	parts := strings.Split(key, "/")
	if n := len(parts); n > 3 && bytes.HasPrefix(value, encryptedPrefix) {
		if kind := map[string]string{"secrets": "Secret", "configmaps": "ConfigMap"}[parts[n-3]]; kind != "" {
			return &object{ID: ID{kind, parts[n-2], parts[n-1]}, apiVersion: "v1"}
		}
	}
	return &object{ID: ID{Kind: rawKind, Name: key}}
}

func (o *object) readProtobuf(data []byte) error {
	var envelope runtime.Unknown
	if err := envelope.Unmarshal(data); err != nil {
		return err
	}
	fields, err := wire.Parse(envelope.Raw)
	if err != nil {
		return err
	}
	o.Kind, o.apiVersion = envelope.Kind, envelope.APIVersion
	// The schemas of these kinds name every field.
	o.whole = slices.Contains([]string{"Secret", "ConfigMap", "Namespace", "RoleBinding", "ClusterRoleBinding", "PriorityClass"}, o.Kind)
	o.body, err = schemas[o.Kind].decode(envelope.Raw)
	// The first field of every object is its metadata.
	delete(o.body, "1")
	return errors.Join(err, o.meta.Unmarshal(fields.Get(1).Bytes))
}

func (o *object) readJSON(data []byte) error {
	var head metav1.PartialObjectMetadata
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	o.Kind, o.apiVersion = head.Kind, head.APIVersion
	o.meta = head.ObjectMeta
	o.whole = true
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(&o.body)
}

func (o *object) annotated(key string) bool {
	_, has := o.meta.Annotations[key]
	return has
}

func (o *object) labelled(key string) bool {
	_, has := o.meta.Labels[key]
	return has
}

// container is the first container of a workload's pods, or nil.
func (o *object) container() tree {
	if all := children(o.body, "spec.template.spec.containers"); len(all) > 0 {
		return all[0]
	}
	return nil
}
