package host

import (
	"context"
	"encoding/base64"
	"errors"
	"regexp"

	"github.com/okdup/okdup/internal/remote"
)

// This file tells apart the images that one name can stand for.

// Published is a registry's answer about a tag: the digest that it leads to, or else why there is none.
type Published struct{ Digest, Refusal string }

// AskDigests asks the registries, and pulls nothing. After one that is out of reach, the images have no answer.
func AskDigests(ctx context.Context, conn *remote.Host, images []string) (map[string]Published, error) {
	all, err := ask(ctx, conn, registryScript("image-digests", images...))
	if err != nil {
		return nil, err
	}
	return parseDigests(all)
}

// registryScript runs skopeo behind the runtime's proxy.
func registryScript(name string, images ...string) remote.Command {
	return remote.Script(name, source("proxies")+source(name), images...)
}

var digestForm = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

func parseDigests(records [][]string) (map[string]Published, error) {
	answers := map[string]Published{}
	for _, record := range records {
		switch {
		case record[0] == "no-skopeo":
			return nil, ErrNoSkopeo
		case record[0] == "digest" && len(record) == 3 && digestForm.MatchString(record[2]):
			answers[record[1]] = Published{Digest: record[2]}
		case record[0] == "refused" && len(record) == 3:
			said, _ := base64.StdEncoding.DecodeString(record[2]) // the refusal counts even without its words
			answers[record[1]] = Published{Refusal: skopeosReason(string(said))}
		default:
			return nil, errors.New("skopeo's answer is garbled")
		}
	}
	return answers, nil
}

// Refresh is Pull, but also replaces an image whose tag has moved in its registry.
func (r Runtime) Refresh(images ...string) remote.Command {
	if r == CRIO {
		return script("crio-refresh", images...)
	}
	return script("refresh-images", images...)
}

var imageID = regexp.MustCompile(`(?:^sha256:|"id": *"(?:sha256:)?)([0-9a-f]{64})`)

// ImageID is the hash, in hex, of the configuration of an image that the host has. Unlike a digest, it
// is the same whichever way the image came there.
func (r Runtime) ImageID(ctx context.Context, conn *remote.Host, image string) (string, error) {
	command := Command("timeout", "30", "docker", "inspect", "--type=image", "--format", "{{.Id}}", image)
	if r == CRIO {
		command = Command("timeout", "30", "crictl", "inspecti", image)
	}
	command.ReadOnly = true
	result, err := conn.Run(ctx, command)
	if err != nil {
		return "", err
	}
	match := imageID.FindSubmatch(result.Stdout)
	if match == nil {
		return "", errors.New("the runtime gave no ID for " + image)
	}
	return string(match[1]), nil
}
