package bash

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// extraFiles are the open descriptors beyond the first three.
func (s *shell) extraFiles() (extra proc.Files) {
	for fd, file := range s.files {
		if fd > 2 && file != nil {
			if extra == nil {
				extra = proc.Files{}
			}
			extra[fd] = file
		}
	}
	return extra
}

// setFile also tells the kernel, which keeps a lock for as long as its file is open.
func (s *shell) setFile(fd int, file *proc.File) {
	if s.files[fd] = file; fd > 2 {
		s.p.Hold(s, s.extraFiles())
	}
}

// redirect applies redirections in order, up to the first that fails.
func (s *shell) redirect(redirections []*syntax.Redirect) (restore func(), ok bool) {
	var undo []func()
	restore = func() {
		for _, step := range slices.Backward(undo) {
			step()
		}
	}
	for _, r := range redirections {
		opened, descriptors, err := s.open(r)
		if err == nil && r.N != nil {
			descriptors = []int{0}
			descriptors[0], err = strconv.Atoi(r.N.Value)
		}
		if err != nil {
			s.status = s.fail(1, "%v", err)
			return restore, false
		}
		for _, fd := range descriptors {
			before := s.files[fd]
			undo = append(undo, func() { s.setFile(fd, before) })
			s.setFile(fd, opened)
		}
	}
	return restore, !s.stopped()
}

// open returns a redirection's file, and the descriptors that it is for unless it names one.
func (s *shell) open(r *syntax.Redirect) (*proc.File, []int, error) {
	input, output, both := []int{0}, []int{1}, []int{1, 2}
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return &proc.File{Reader: strings.NewReader(s.document(r))}, input, nil
	case syntax.WordHdoc:
		return &proc.File{Reader: strings.NewReader(s.literal(r.Word) + "\n")}, input, nil
	}
	words, _ := s.fields(r.Word)
	if len(words) != 1 {
		return nil, nil, errors.New("ambiguous redirect")
	}
	const create = os.O_WRONLY | os.O_CREATE
	name, flag, descriptors := words[0], create|os.O_TRUNC, output
	switch r.Op {
	case syntax.DplIn, syntax.DplOut:
		if r.Op == syntax.DplIn {
			descriptors = input
		}
		if fd, err := strconv.Atoi(name); name == "-" {
			return nil, descriptors, nil
		} else if err == nil && s.files[fd] == nil {
			return nil, nil, fmt.Errorf("%d: Bad file descriptor", fd)
		} else if err == nil {
			return s.files[fd], descriptors, nil
		}
		descriptors = both
	case syntax.RdrIn:
		flag, descriptors = os.O_RDONLY, input
	case syntax.RdrInOut:
		flag, descriptors = os.O_RDWR|os.O_CREATE, input
	case syntax.AppOut:
		flag = create | os.O_APPEND
	case syntax.RdrAll:
		descriptors = both
	case syntax.AppAll:
		flag, descriptors = create|os.O_APPEND, both
	case syntax.RdrOut:
		if info, err := s.fs.Stat(name); s.options["noclobber"] && (err != nil || info.Mode().IsRegular()) {
			flag |= os.O_EXCL
		}
	}
	opened, err := s.openName(name, flag)
	if errors.Is(err, syscall.EEXIST) {
		return nil, nil, fmt.Errorf("%s: cannot overwrite existing file", name)
	} else if err != nil {
		return nil, nil, fmt.Errorf("%s: %s", name, vfs.Reason(err))
	}
	return opened, descriptors, nil
}

func (s *shell) openName(name string, flag int) (*proc.File, error) {
	if fd := slices.Index([]string{"/dev/stdin", "/dev/stdout", "/dev/stderr"}, name); fd >= 0 {
		return s.files[fd], nil
	}
	if address, ok := strings.CutPrefix(name, "/dev/tcp/"); ok {
		host, port, _ := strings.Cut(address, "/")
		conn, err := s.p.Dial(s.ctx, "tcp", net.JoinHostPort(host, port))
		return &proc.File{Reader: conn, Writer: conn}, err
	}
	handle, err := s.fs.OpenFile(name, flag, 0o666)
	return &proc.File{Reader: handle, Writer: handle}, err
}

func (s *shell) document(r *syntax.Redirect) string {
	var body string
	if delimiter := r.Word.Lit(); r.Hdoc != nil && (delimiter == "" || strings.Contains(delimiter, `\`)) {
		body = r.Hdoc.Lit()
	} else {
		body = s.word(expand.Document, r.Hdoc)
	}
	if r.Op == syntax.Hdoc {
		return body
	}
	var stripped strings.Builder
	for line := range strings.Lines(body) {
		stripped.WriteString(strings.TrimLeft(line, "\t"))
	}
	return stripped.String()
}
