package observe

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// integratedRegistry admits only the accounts of pods, so a host cannot ask it.
const integratedRegistry = "docker-registry.default.svc"

// crioImages asks the registries for what each host's storage holds. The storage itself cannot tell what
// was loaded by hand: CRI-O reports a repository digest for every image that has a tag, however it came there.
func (o *Observer) crioImages(ctx context.Context, hosts []*facts.Host) map[string]facts.CRIOImages {
	var mu sync.Mutex
	held := map[string][]string{}
	found := byHost(o, hosts, func(h *facts.Host) facts.CRIOImages {
		tags, err := o.readStoredTags(ctx, h)
		mu.Lock()
		defer mu.Unlock()
		held[h.Name] = tags
		return facts.CRIOImages{Unconfirmed: map[string]string{}, Err: err}
	})
	refused := o.askOnce(ctx, hosts, held)
	for name, tags := range held {
		for _, tag := range tags {
			if reason, is := refused[tag]; is {
				found[name].Unconfirmed[tag] = reason
			}
		}
	}
	return found
}

// askOnce has one of its holders ask for each image, since registries limit requests. It maps the refused to the reason.
func (o *Observer) askOnce(ctx context.Context, hosts []*facts.Host, held map[string][]string) map[string]string {
	questions := map[string][]string{}
	taken := map[string]bool{}
	for _, h := range hosts {
		for _, image := range held[h.Name] {
			if !taken[image] {
				taken[image] = true
				questions[h.Name] = append(questions[h.Name], image)
			}
		}
	}
	var mu sync.Mutex
	refused := map[string]string{}
	o.each(hosts, func(h *facts.Host) {
		if len(questions[h.Name]) == 0 {
			return
		}
		answers, err := host.AskRegistries(ctx, o.Conns[h.Name], questions[h.Name])
		mu.Lock()
		defer mu.Unlock()
		maps.Copy(refused, answers)
		if err != nil {
			for _, image := range questions[h.Name] {
				refused[image] = h.Name + " could not ask: " + err.Error()
			}
		}
	})
	return refused
}

// readStoredTags reads the storage's own index, since a 3.9 host need not have a crictl that CRI-O 1.9 answers.
func (o *Observer) readStoredTags(ctx context.Context, h *facts.Host) ([]string, error) {
	var indexes []string
	for _, driver := range []string{"overlay", "overlay2", "devicemapper", "btrfs", "vfs"} {
		indexes = append(indexes, facts.CRIOStorage+"/"+driver+"-images/images.json")
	}
	files, err := host.ReadFiles(ctx, o.Conns[h.Name], indexes)
	if err != nil {
		return nil, err
	}
	var all []string
	for _, index := range indexes {
		tags, err := tagsInDoubt(files[index].Content)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", index, err)
		}
		all = append(all, tags...)
	}
	return all, nil
}

// tagsInDoubt leaves out an image that was pulled by digest or from the cluster's own registry, and one
// without a name, which a newer pull has replaced.
func tagsInDoubt(index []byte) ([]string, error) {
	if len(index) == 0 {
		return nil, nil
	}
	var images []struct{ Names []string }
	if err := json.Unmarshal(index, &images); err != nil {
		return nil, err
	}
	var tags []string
	for _, image := range images {
		tags = append(tags, slices.DeleteFunc(image.Names, func(name string) bool {
			return strings.Contains(name, "@") || strings.HasPrefix(name, integratedRegistry)
		})...)
	}
	return tags, nil
}
