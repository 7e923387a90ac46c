package etcd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/wire"
)

// Values is what etcd holds at one revision, by key.
type Values map[string][]byte

// Volumes names the PersistentVolumes, in order.
func (v Values) Volumes() []string {
	var names []string
	for _, key := range slices.Sorted(maps.Keys(v)) {
		if parts := strings.Split(key, "/"); len(parts) == 4 && parts[2] == "persistentvolumes" {
			names = append(names, parts[3])
		}
	}
	return names
}

const (
	keysInPage  = 1000
	pageTimeout = 2 * time.Minute
	// frameHeader is gRPC's: a byte for compression, and four for the length.
	frameHeader = 5
)

// The fields of etcd's KeyValue, RangeRequest, RangeResponse and ResponseHeader.
const (
	recordKey, recordValue                                = 1, 5
	requestKey, requestEnd, requestLimit, requestRevision = 1, 2, 3, 4
	responseHeader, responseRecords, responseMore         = 1, 2, 3
	headerRevision                                        = 3
)

// ReadLive reads every key from a member that is part of a quorum. Unlike a snapshot, it writes nothing on the host.
func ReadLive(ctx context.Context, access Access) (Values, error) {
	client, err := access.client(pageTimeout, true)
	if err != nil {
		return nil, err
	}
	defer client.CloseIdleConnections()
	url := strings.TrimSuffix(access.URL, "/") + "/etcdserverpb.KV/Range"
	values := Values{}
	// A zero byte is the first key, and as the end of a range it means no end.
	const zero = "\x00"
	from := zero
	var revision int64
	for {
		request := wire.AppendBytes(nil, requestKey, []byte(from))
		request = wire.AppendBytes(request, requestEnd, []byte(zero))
		request = wire.AppendInt(request, requestLimit, keysInPage)
		request = wire.AppendInt(request, requestRevision, revision)
		page, err := call(ctx, client, url, request)
		if err != nil {
			return nil, err
		}
		header, err := wire.Parse(page.Get(responseHeader).Bytes)
		if err != nil {
			return nil, err
		}
		revision = cmp.Or(revision, header.Get(headerRevision).Int)
		last, err := values.add(page)
		switch {
		case err != nil:
			return nil, err
		case last < from:
			return nil, errors.New("etcd answers with no keys")
		case page.Get(responseMore).Int == 0:
			return values, nil
		}
		from = last + zero
	}
}

// add returns the page's last key.
func (v Values) add(page wire.Message) (last string, _ error) {
	for _, field := range page {
		if field.Number != responseRecords {
			continue
		}
		record, err := wire.Parse(field.Bytes)
		if err != nil {
			return "", err
		}
		last = string(record.Get(recordKey).Bytes)
		v[last] = record.Get(recordValue).Bytes
	}
	return last, nil
}

// call makes one unary gRPC call. etcd's JSON gateway is no choice: it logs in with the server's certificate,
// which openshift-ansible does not make for clients.
func call(ctx context.Context, client *http.Client, url string, message []byte) (wire.Message, error) {
	frame := binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message)))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(append(frame, message...)))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/grpc")
	request.Header.Set("TE", "trailers")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if response.Trailer.Get("Grpc-Status") != "0" {
		return nil, fmt.Errorf("%s answers %s", url, cmp.Or(response.Trailer.Get("Grpc-Message"), response.Header.Get("Grpc-Message"), response.Status))
	}
	if len(body) < frameHeader || int(binary.BigEndian.Uint32(body[1:])) != len(body)-frameHeader {
		return nil, fmt.Errorf("%s does not answer as etcd does", url)
	}
	return wire.Parse(body[frameHeader:])
}
