package apis

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/okd4/manifest"
	"github.com/okdup/okdup/internal/kube"
)

const largestRelease = 64 << 20

// helmRelease is the part of Helm's record that holds manifests.
type helmRelease struct {
	Name, Namespace, Manifest string
	Hooks                     []helmHook
}

type helmHook struct{ Manifest string }

// helmReleases checks the deployed revision of each release, and returns the names of their objects.
func (c *Checker) helmReleases(ctx context.Context, api kube.Getter) map[string]bool {
	type record struct {
		Metadata struct{ Namespace, Name string }
		Data     struct{ Release string }
	}
	held := map[string]bool{}
	for _, store := range []kube.Resource{kube.ConfigMaps, kube.ResourceOf("v1", "Secret", "secrets")} {
		for _, deployed := range []string{"OWNER=TILLER,STATUS=DEPLOYED", "owner=helm,status=deployed"} {
			records, err := kube.List[record](ctx, api, store.In(""), kube.Labelled(deployed))
			if err != nil {
				c.unread("Helm's "+store.Kind+"s", err)
			}
			for _, r := range records {
				where := store.Ref(r.Metadata.Namespace, r.Metadata.Name).String()
				if err := c.helmRelease(r.Data.Release, store.Kind == "Secret", held); err != nil {
					c.add("api-unread", diag.Error, "the Helm release in "+where+" could not be checked: "+err.Error(),
						"check what 'helm get manifest' prints for it, as standard input")
				}
			}
		}
	}
	return held
}

func (c *Checker) helmRelease(data string, inSecret bool, held map[string]bool) error {
	r, err := decodeRelease(data, inSecret)
	if err != nil {
		return err
	}
	c.report.Cluster.HelmReleases++
	for _, hook := range r.Hooks {
		r.Manifest += "\n---\n" + hook.Manifest
	}
	f := manifest.Parse("", []byte(r.Manifest))
	for _, o := range f.Objects {
		c.object(o, Use{Source: FromHelm, Within: "Helm release " + r.Namespace + "/" + r.Name})
		// The manifest does not say whether the kind has a namespace.
		held[o.String()] = true
		o.Namespace = cmp.Or(o.Namespace, r.Namespace)
		held[o.String()] = true
	}
	if f.Findings.Err() != nil {
		return errors.New("a part of its manifest cannot be parsed")
	}
	return nil
}

// errDamagedRelease quotes nothing: a release holds its passwords.
var errDamagedRelease = errors.New("its record is damaged, or of an unknown format")

// decodeRelease reads base64 of gzip of JSON (Helm 3) or protobuf (Helm 2). A Secret adds its own base64.
func decodeRelease(data string, inSecret bool) (r helmRelease, err error) {
	content, err := base64.StdEncoding.DecodeString(data)
	if err == nil && inSecret {
		content, err = base64.StdEncoding.DecodeString(string(content))
	}
	if err == nil && bytes.HasPrefix(content, []byte("\x1f\x8b")) {
		var unzipped io.Reader
		if unzipped, err = gzip.NewReader(bytes.NewReader(content)); err == nil {
			content, err = io.ReadAll(io.LimitReader(unzipped, largestRelease+1))
		}
	}
	switch {
	case err != nil || len(content) > largestRelease:
		return r, errDamagedRelease
	case bytes.HasPrefix(content, []byte("{")):
		err = json.Unmarshal(content, &r)
	default:
		r, err = tillerRelease(content)
	}
	if err != nil || r.Name == "" {
		return r, errDamagedRelease
	}
	return r, nil
}

// tillerRelease takes its field numbers from Helm 2's release.proto and hook.proto.
func tillerRelease(message []byte) (r helmRelease, err error) {
	const name, manifestText, hooks, namespace, hookManifest = 1, 5, 6, 8, 4
	fields, err := protoFields(message)
	if err != nil {
		return r, err
	}
	text := func(values [][]byte) string { return string(bytes.Join(values, nil)) }
	r = helmRelease{Name: text(fields[name]), Namespace: text(fields[namespace]), Manifest: text(fields[manifestText])}
	for _, message := range fields[hooks] {
		hook, err := protoFields(message)
		if err != nil {
			return r, err
		}
		r.Hooks = append(r.Hooks, helmHook{text(hook[hookManifest])})
	}
	return r, nil
}

// protoFields returns a message's strings and inner messages.
func protoFields(message []byte) (map[protowire.Number][][]byte, error) {
	fields := map[protowire.Number][][]byte{}
	for len(message) > 0 {
		number, wireType, length := protowire.ConsumeField(message)
		if length < 0 {
			return nil, protowire.ParseError(length)
		}
		if wireType == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tag:])
			fields[number] = append(fields[number], value)
		}
		message = message[length:]
	}
	return fields, nil
}
