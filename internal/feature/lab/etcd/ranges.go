package etcd

import (
	"encoding/binary"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/okdup/okdup/internal/wire"
)

const rangePath = "/etcdserverpb.KV/Range"

// serveRange is the gRPC call that reads keys. The lab keeps no history, so each page is of the present.
func (c *Cluster) serveRange(self *member, w http.ResponseWriter, r *http.Request) {
	const frameHeader = 5
	w.Header().Set("Content-Type", "application/grpc")
	fail := func(status, message string) {
		w.Header().Set("Grpc-Status", status)
		w.Header().Set("Grpc-Message", message)
	}
	body, _ := io.ReadAll(r.Body) // a cut request does not parse
	request, err := wire.Parse(body[min(frameHeader, len(body)):])
	if err != nil {
		fail("13", err.Error())
		return
	}
	if !c.healthy(self) {
		fail("14", "etcdserver: request timed out")
		return
	}
	from, end, limit := string(request.Get(1).Bytes), string(request.Get(2).Bytes), int(request.Get(3).Int)
	values := c.store.Keys()
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(key string) bool {
		return key != from && (key < from || end != "\x00" && key >= end)
	})
	var response []byte
	if limit > 0 && len(keys) > limit {
		keys = keys[:limit]
		response = wire.AppendInt(response, 3, 1)
	}
	for _, key := range keys {
		response = wire.AppendBytes(response, 2, keyValue(key, values[key], 1))
	}
	w.Header().Set("Trailer", "Grpc-Status")
	frame := binary.BigEndian.AppendUint32([]byte{0}, uint32(len(response)))
	_, _ = w.Write(append(frame, response...)) // a client that left needs no answer
	w.Header().Set("Grpc-Status", "0")
}
