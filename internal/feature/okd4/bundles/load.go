package bundles

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/okd4/apis"
	"github.com/okdup/okdup/internal/feature/okd4/manifest"
	"github.com/okdup/okdup/internal/feature/okd4/release"
	"github.com/okdup/okdup/internal/localfile"
)

const (
	bundleKeys   = "operators.operatorframework.io.bundle."
	replacesMode = "replaces-mode"
	semverMode   = "semver-mode"
)

// place is where a value stands, or where it would if it were given.
type place struct {
	file string
	line int
}

type bundle struct {
	dir, pkg, name string
	version        semver.Version
	channels       []string
	defaultChannel string

	replaces  string
	skips     []string
	skipRange semver.Range

	catalogs     span
	catalogsText string
	maximum      release.Release
	// badSpan and badMaximum are set for a value that has been reported, and is taken as absent.
	badSpan, badMaximum bool
	minKube             semver.Version
	needs               []need

	at struct{ name, replaces, skipRange, catalogs, defaultChannel, maximum, minKube place }
}

// need is an object's dependence on an API that some release removes.
type need struct {
	apis.Need
	object, file string
}

// find lists the bundles' folders at or below dir.
func (c *checker) find(dir string) (found []string) {
	exists := func(parts ...string) bool {
		_, err := os.Stat(filepath.Join(dir, filepath.Join(parts...)))
		return err == nil
	}
	if exists("metadata", "annotations.yaml") || exists("manifests") && holdsCSV(filepath.Join(dir, "manifests")) && !exists("manifests", "kustomization.yaml") {
		return []string{dir}
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		c.add("bundle", diag.Error, place{file: dir}, "cannot be read: "+localfile.Reason(err), "name the folder of an operator package")
	}
	for _, entry := range entries {
		// A link is followed only to a bundle, so that no loop of links is.
		linked := entry.Type()&fs.ModeSymlink != 0 && exists(entry.Name(), "metadata", "annotations.yaml")
		if (entry.IsDir() || linked) && !strings.HasPrefix(entry.Name(), ".") {
			found = append(found, c.find(filepath.Join(dir, entry.Name()))...)
		}
	}
	return found
}

func holdsCSV(dir string) bool {
	for f := range manifest.Read([]string{dir}, nil) {
		if slices.ContainsFunc(f.Objects, isCSV) {
			return true
		}
	}
	return false
}

func isCSV(o manifest.Object) bool { return o.Kind == "ClusterServiceVersion" }

// document is the first in a file. It is false if the file has a fault, which is then reported.
func (c *checker) document(path string) (manifest.Value, bool) {
	f := manifest.ReadFile(path)
	c.findings = append(c.findings, f.Findings...)
	return append(f.Documents, manifest.Value{})[0], f.Findings.Err() == nil
}

// load returns nil for a bundle that cannot be placed in a graph.
func (c *checker) load(dir string) *bundle {
	b := &bundle{dir: dir}
	path := filepath.Join(dir, "metadata", "annotations.yaml")
	document, placed := c.document(path)
	placed = placed && c.readAnnotations(b, path, document.Get("annotations"))

	var csvs []manifest.Object
	faulty := false
	for f := range manifest.Read([]string{filepath.Join(dir, "manifests")}, nil) {
		c.findings, faulty = append(c.findings, f.Findings...), faulty || f.Findings.Err() != nil
		for _, o := range f.Objects {
			if isCSV(o) {
				csvs = append(csvs, o)
			}
			for _, n := range apis.Needs(o, c.target) {
				b.needs = append(b.needs, need{n, o.String(), o.File})
			}
		}
	}
	if len(csvs) > 1 || len(csvs) == 0 && !faulty {
		c.add("bundle", diag.Error, place{file: dir}, fmt.Sprintf("the bundle has %d ClusterServiceVersions", len(csvs)), "keep exactly one in its folder manifests")
	}
	if len(csvs) != 1 || !c.readCSV(b, csvs[0]) || !placed {
		return nil
	}
	return b
}

func (c *checker) readAnnotations(b *bundle, path string, annotations manifest.Value) bool {
	at := func(v manifest.Value) place { return place{path, cmp.Or(v.Line(), annotations.Line())} }
	b.pkg = annotations.Get(bundleKeys + "package.v1").Text()
	for name := range strings.SplitSeq(annotations.Get(bundleKeys+"channels.v1").Text(), ",") {
		if name = strings.TrimSpace(name); name != "" {
			b.channels = append(b.channels, name)
		}
	}
	preferred, catalogs := annotations.Get(bundleKeys+"channel.default.v1"), annotations.Get(rangeKey)
	b.defaultChannel, b.at.defaultChannel = preferred.Text(), at(preferred)
	if b.catalogsText, b.at.catalogs = catalogs.Text(), at(catalogs); catalogs.Exists() {
		var err error
		if b.catalogs, err = parseSpan(b.catalogsText); err != nil {
			b.badSpan = true
			c.add("bundle-range", diag.Error, b.at.catalogs, fmt.Sprintf("%s cannot be %q: %v", rangeKey, b.catalogsText, err),
				"write v4.8 for that release and all later ones, v4.6-v4.8 for a range, or =v4.8 for one release")
		}
	}
	if b.pkg == "" || len(b.channels) == 0 {
		c.add("bundle", diag.Error, at(annotations), "the bundle does not name its package and its channels",
			"under annotations, set "+bundleKeys+"package.v1, and "+bundleKeys+"channels.v1 with commas between the names")
		return false
	}
	return true
}

func (c *checker) readCSV(b *bundle, csv manifest.Object) bool {
	metadata, spec := csv.Body.Get("metadata"), csv.Body.Get("spec")
	at := func(v manifest.Value) place {
		return place{csv.File, cmp.Or(v.Line(), metadata.Get("name").Line(), csv.Line)}
	}
	b.name, b.at.name = csv.Name, at(metadata.Get("name"))
	replaces, skips := spec.Get("replaces"), spec.Get("skips")
	b.replaces, b.at.replaces = replaces.Text(), at(replaces)
	for _, skip := range skips.Items() {
		b.skips = append(b.skips, skip.Text())
	}
	if !replaces.IsNull() && !replaces.IsScalar() {
		c.add("bundle", diag.Error, at(replaces), "spec.replaces is not one name", "name one ClusterServiceVersion there, and any others in spec.skips")
	}
	if !skips.IsNull() && !skips.IsList() || slices.Contains(b.skips, "") {
		c.add("bundle", diag.Error, at(skips), "spec.skips is not a list of names", "write skips: [NAME, NAME]")
	}

	var err error
	if v := metadata.Get("annotations", "olm.skipRange"); v.Text() != "" {
		b.at.skipRange = at(v)
		if b.skipRange, err = parseSkipRange(v.Text()); err != nil {
			c.add("bundle-skip-range", diag.Error, at(v), fmt.Sprintf("olm.skipRange cannot be %q", v.Text()), "write whole versions with no v, as in '>=1.0.0 <1.0.3'")
		}
	}
	properties := metadata.Get("annotations", "olm.properties")
	if b.at.maximum = at(properties); properties.Exists() {
		if b.maximum, err = parseMaximum(properties.Text()); err != nil {
			b.badMaximum = true
			c.add("bundle-maximum", diag.Error, b.at.maximum, err.Error(), "write it as in "+maximumProperty(c.target))
		}
	}
	if v := metadata.Get("annotations", maximumKey); v.Exists() && b.maximum == 0 {
		c.add("bundle-maximum", diag.Warning, at(v), maximumKey+" has no effect as an annotation of its own", "write it as in "+maximumProperty(c.target))
	}
	if v := spec.Get("minKubeVersion"); v.Text() != "" {
		b.at.minKube = at(v)
		if b.minKube, err = semver.ParseTolerant(v.Text()); err != nil {
			c.add("bundle-kubernetes", diag.Error, at(v), fmt.Sprintf("spec.minKubeVersion cannot be %q", v.Text()), "write a version of Kubernetes, such as 1.25.0")
		}
	}
	version := spec.Get("version")
	if b.version, err = semver.Parse(version.Text()); err != nil || b.name == "" {
		c.add("bundle", diag.Error, at(version), "the ClusterServiceVersion needs a metadata.name, and a spec.version of three numbers", "give it both, with a version such as 1.2.0")
		return false
	}
	return true
}

// parseSkipRange uses OLM's library. That accepts an empty alternative, and then crashes when the range is used.
func parseSkipRange(text string) (semver.Range, error) {
	for alternative := range strings.SplitSeq(text, "||") {
		if len(strings.Fields(alternative)) == 0 || !strings.Contains(alternative, ".") {
			return nil, errors.New("an alternative holds no version")
		}
	}
	return semver.ParseRange(text)
}

// graphMode reads the ci.yaml beside a package's bundles. It is empty if the bundles do not define the graph.
func (c *checker) graphMode(bundles []*bundle) string {
	path := filepath.Join(bundles[0].dir, "..", "ci.yaml")
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return replacesMode
	}
	ci, readable := c.document(path)
	mode := ci.Get("updateGraph")
	switch at := (place{path, mode.Line()}); {
	case !readable:
	case ci.Get("fbc", "enabled").Text() == "true":
		c.add("bundle-graph", diag.Warning, place{path, ci.Get("fbc", "enabled").Line()},
			"the package has a file-based catalog, which overrides the bundles' edges, so its graph was not checked", "run opm validate on the catalog")
	case mode.Text() == replacesMode:
		return replacesMode
	case mode.IsNull() || mode.Text() == semverMode:
		if slices.ContainsFunc(bundles, func(b *bundle) bool { return b.replaces != "" }) {
			c.add("bundle-graph", diag.Info, at, "the package is in semver-mode, which ignores spec.replaces", "to use the edges as written, set updateGraph: replaces-mode")
		}
		return semverMode
	default:
		c.add("bundle-graph", diag.Error, at, fmt.Sprintf("okdup does not know the updateGraph %q, so the graph was not checked", mode.Text()), "set replaces-mode or semver-mode")
	}
	return ""
}
