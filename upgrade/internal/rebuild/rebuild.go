// Package rebuild works out the files of a master or an etcd member that is lost, from those of a survivor and from a backup. It does no I/O.
package rebuild

import (
	"cmp"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/certs"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// File is one that the new host gets.
type File struct {
	Path    string
	Content []byte
	Mode    fs.FileMode
	// Origin says, for a plan, where it comes from.
	Origin string
}

// Order is all that the files are made from.
type Order struct {
	Host *facts.Host
	// Address is that of the host's default route.
	Address string
	facts.Donors
	facts.Donation
	// Saved has the lost hosts' backups.
	Saved map[string]facts.Saved
	Now   time.Time
}

// ErrNoEtcdCA is the error of an order for which nothing can sign etcd's certificates.
var ErrNoEtcdCA = errors.New("no member and no backup has the key of etcd's CA, " + facts.EtcdCA + ".key")

// etcdAuthority has the CA's certificate as the survivors trust it now, since a backup's may have been extended since.
func (o Order) etcdAuthority(trusted []byte) (*certs.Authority, error) {
	keys := [][]byte{o.EtcdCA[facts.EtcdCA+".key"].Content}
	for _, saved := range o.Saved {
		keys = append(keys, saved.Files[facts.EtcdCA+".key"].Content)
	}
	for _, ca := range certs.In(trusted) {
		for _, key := range keys {
			if authority, err := certs.LoadAuthority(certs.PEM(ca), key); err == nil {
				return authority, nil
			}
		}
	}
	return nil, ErrNoEtcdCA
}

// firstHostFiles are those that only the lost host had.
func (o Order) firstHostFiles(below string) (files []File) {
	saved := o.Saved[o.Host.Name]
	for _, path := range slices.Sorted(maps.Keys(saved.Files)) {
		if facts.OnlyOnFirst(path) && strings.HasPrefix(path, below) {
			files = append(files, File{path, saved.Files[path].Content, saved.Files[path].Mode, "from the host's backup"})
		}
	}
	return files
}

func copyOf(donor *facts.Host, path string, file host.File) File {
	return File{path, file.Content, file.Mode, "a copy of " + donor.Name + "'s"}
}

var hostWord = regexp.MustCompile(`[A-Za-z0-9][A-Za-z0-9.-]*`)

// renamed is a donor's text with the new host's name and address in the place of the donor's.
func (o Order) renamed(text string, donor *facts.Host, address string) string {
	return hostWord.ReplaceAllStringFunc(text, func(word string) string {
		switch {
		case !slices.Contains(donor.OwnNames(), word):
			return word
		case net.ParseIP(word) != nil:
			return address
		}
		return o.Host.NetworkName()
	})
}

// reissue makes the new host's pair after a donor's certificate. It keeps the names that the lost host's had, but for its old addresses.
func (o Order) reissue(signer *certs.Authority, donor *facts.Host, model *x509.Certificate, certFile, keyFile, address string) ([]File, error) {
	names := slices.DeleteFunc(certs.Names(model), func(name string) bool { return slices.Contains(donor.OwnNames(), name) })
	for _, lost := range certs.In(o.Saved[o.Host.Name].Files[certFile].Content) {
		names = append(names, slices.DeleteFunc(lost.DNSNames, func(name string) bool { return net.ParseIP(name) != nil })...)
	}
	names = slices.Concat(names, []string{o.Host.NetworkName(), o.Host.Hostname, o.Host.FQDN, o.Address, address}, o.Host.PublicNames)
	slices.Sort(names)
	template := x509.Certificate{
		Subject:     pkix.Name{CommonName: o.renamed(model.Subject.CommonName, donor, address), Organization: model.Subject.Organization},
		ExtKeyUsage: model.ExtKeyUsage, NotAfter: o.Now.Add(model.NotAfter.Sub(model.NotBefore)),
	}
	if signer.Certificate.NotAfter.Before(template.NotAfter) {
		template.NotAfter = signer.Certificate.NotAfter
	}
	for _, name := range slices.Compact(names) {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if name != "" {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	pair, err := signer.Issue(template, o.Now)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", certFile, err)
	}
	origin := "new, until " + template.NotAfter.UTC().Format(time.DateOnly)
	return []File{{keyFile, pair.Key, 0o600, "new"}, {certFile, pair.Certificate, 0o644, origin}}, nil
}

// overlaid is the files with others in their place, in the order of their paths.
func overlaid(files []File, others ...File) []File {
	byPath := map[string]File{}
	for _, file := range slices.Concat(files, others) {
		byPath[file.Path] = file
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
}

func firstIn(donor *facts.Host, path string) (*x509.Certificate, error) {
	if all := certs.In(donor.Files[path].Content); len(all) > 0 {
		return all[0], nil
	}
	return nil, fmt.Errorf("%s on %s holds no certificate", path, donor.Name)
}
