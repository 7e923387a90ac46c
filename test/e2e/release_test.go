//go:build e2e

package e2e

import (
	"bytes"
	"debug/elf"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// releaseVersion is the tag that the clone gets.
const releaseVersion = "v9.8.7"

// rpm411 holds the features of EL7's rpm that a package without scripts may ask for.
var rpm411 = []string{"rpmlib(CompressedFileNames)", "rpmlib(FileDigests)", "rpmlib(PayloadFilesHavePrefix)", "rpmlib(PayloadIsXz)", "rpmlib(TildeInVersions)"}

// expectReleaseWorks takes the last commit both ways to a rehearsal: built from a clone, and as an RPM
// on a host. It leaves the host as it was, so that it needs no lab of its own.
func (c *cluster) expectReleaseWorks(host string) {
	checkout, err := filepath.Abs("../..")
	must(c.t, err)
	inventory := readFile(c.t, "inventories/all-in-one.ini")
	work := c.t.TempDir()
	inWork := func(script string) *exec.Cmd {
		// Other labs run meanwhile, and must not miss their deadlines for a compiler.
		command := exec.CommandContext(c.t.Context(), "nice", "bash", "-euo", "pipefail", "-c", script, "bash", checkout, releaseVersion)
		command.Dir = work
		return command
	}
	c.succeed(inWork(`
		git clone --quiet --no-tags "file://$1" clone
		git -C clone tag "$2"
		(cd clone && go build -trimpath -o ../okdup ./cmd/okdup)
		clone/packaging/release linux/amd64
		rm -rf clone
		cd dist && sha256sum --check SHA256SUMS`))

	c.t.Run("built from a clone", func(t *testing.T) {
		rehearsal := inWork("cat >hosts && ./okdup lab run -i hosts")
		rehearsal.Stdin = bytes.NewReader(inventory)
		expectRehearsed(t, c.in(t).succeed(rehearsal))
	})

	c.t.Run("the binary is static", func(t *testing.T) {
		binary, err := elf.Open(filepath.Join(work, "dist/okdup-9.8.7-linux-amd64"))
		must(t, err)
		defer binary.Close()
		if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC }) {
			t.Error("it needs a dynamic linker")
		}
	})

	c.t.Run("installed as an RPM", func(t *testing.T) {
		c := c.in(t)
		c.on(host, "mkdir /root/release")
		c.put(host, "/root/release/hosts", inventory)
		c.put(host, "/root/release/okdup.rpm", readFile(t, filepath.Join(work, "dist/okdup-9.8.7-1.el7.x86_64.rpm")))
		c.expectFitForEL7(host, "/root/release/okdup.rpm")
		c.on(host, "yum --assumeyes --disablerepo='*' install /root/release/okdup.rpm && rpm --verify okdup")
		c.expect(host, "okdup --version", "okdup "+releaseVersion)
		c.expect(host, "zcat /usr/share/man/man1/okdup.1.gz | cmp - <(okdup manual) && cmp /usr/share/zsh/site-functions/_okdup <(okdup completion zsh)", "")
		c.expect(host, `. /usr/share/bash-completion/completions/okdup; COMP_WORDS=(okdup roll) COMP_CWORD=1; set +e; _okdup okdup; echo "${COMPREPLY[@]}"`, "rollback")
		c.expect(host, "ls /usr/share/doc/okdup/docs/recovery.md", "/usr/share/doc/okdup/docs/recovery.md")
		expectRehearsed(t, c.on(host, "cd /root/release && nice okdup lab run -i hosts"))
		c.on(host, "rpm --erase okdup && rm -r /root/release")
		c.expect(host, "find /usr -xdev -name '*okdup*'", "")
	})
}

// expectFitForEL7 reads the header, since the lab's rpm is newer than 4.11 and would accept more.
func (c *cluster) expectFitForEL7(host, file string) {
	c.t.Helper()
	// 4.11 knows SHA-256, which is 8, for files. For the package it checks only SHA-1 and MD5.
	const format = `%{PAYLOADFORMAT} %{PAYLOADCOMPRESSOR} %{FILEDIGESTALGO} %|SHA1HEADER?{sha1}| %|SIGMD5?{md5}|`
	c.expect(host, "rpm -qp --queryformat '"+format+"' "+file, "cpio gzip 8 sha1 md5")
	for _, need := range strings.Fields(c.on(host, "rpm -qp --queryformat '[%{REQUIRENAME} ]' "+file)) {
		if !slices.Contains(rpm411, need) {
			c.t.Errorf("the RPM requires %s", need)
		}
	}
}

func (c *cluster) put(host, file string, content []byte) {
	c.t.Helper()
	command := c.HostCommand(c.t.Context(), host, "dd", "status=none", "bs=1M", "of="+file)
	command.Stdin = bytes.NewReader(content)
	c.succeed(command)
}

func expectRehearsed(t *testing.T, output string) {
	t.Helper()
	if !strings.Contains(output, "==> okdup verify") || !strings.HasSuffix(output, "It recorded no violations.") {
		t.Errorf("the rehearsal did not finish:\n%s", output)
	}
}
