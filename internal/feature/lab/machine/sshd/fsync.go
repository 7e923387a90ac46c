package sshd

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"golang.org/x/crypto/ssh"
)

const (
	fsyncExtension = "fsync@openssh.com"
	maxPacket      = 256 << 10
	packetFsetstat = 10
)

// withFsync adds OpenSSH's fsync extension to the stream of a pkg/sftp server, which lacks it. It
// announces the extension, and turns each such request into one that sets no attribute of the same
// handle: that checks the handle, is answered in turn, and is all that files in memory need.
type withFsync struct {
	in        io.Reader
	out       io.Writer
	unread    bytes.Reader
	announced bool
}

func framed(packet []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(packet))), packet...)
}

func (w *withFsync) Read(data []byte) (int, error) {
	if w.unread.Len() == 0 {
		var length uint32
		if err := binary.Read(w.in, binary.BigEndian, &length); err != nil {
			return 0, err
		}
		if length == 0 || length > maxPacket {
			return 0, errors.New("bad message")
		}
		packet := make([]byte, length)
		if _, err := io.ReadFull(w.in, packet); err != nil {
			return 0, err
		}
		w.unread.Reset(framed(translate(packet)))
	}
	return w.unread.Read(data)
}

func translate(packet []byte) []byte {
	var extended struct {
		ID           uint32 `sshtype:"200"`
		Name, Handle string
	}
	if ssh.Unmarshal(packet, &extended) != nil || extended.Name != fsyncExtension {
		return packet
	}
	return ssh.Marshal(struct {
		Type   uint8
		ID     uint32
		Handle string
		Flags  uint32
	}{packetFsetstat, extended.ID, extended.Handle, 0})
}

// Write relies on the server's first write being its whole version packet.
func (w *withFsync) Write(data []byte) (int, error) {
	if w.announced {
		return w.out.Write(data)
	}
	w.announced = true
	_, err := w.out.Write(framed(slices.Concat(data[4:], ssh.Marshal(struct{ Name, Version string }{fsyncExtension, "1"}))))
	return len(data), err
}

func (w *withFsync) Close() error { return nil }
