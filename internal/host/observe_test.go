package host

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

const stateAnswer = "hostname\tn1\nfqdn\t\naddress\t127.0.0.1\naddress\t192.0.2.1\npackage\tetcd\t3.2.22\t1.el7\nunit\tLoadState=masked\tActiveState=inactive\nend\n"

func fileAnswer(content []byte) string {
	return fmt.Sprintf("file\t0\tregular\t4755\t\tL2EK\t%s\nend\n", base64.StdEncoding.EncodeToString(content))
}

func TestOnlyAWholeAnswerCounts(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		// These three bytes are "Aend" in base64.
		content := append(rapid.SliceOfN(rapid.Byte(), 3, 3).Draw(t, "content"), 0x01, 0xe9, 0xdd)
		answer := fileAnswer(content)
		files, err := parseFiles(answer, []string{"/a"}, nil)
		must(t, err)
		same(t, Files{"/a": {Kind: Regular, Mode: 0o755, Resolved: "/a", Content: content}}, files)
		for length := range len(answer) {
			_, err = parseFiles(answer[:length], []string{"/a"}, nil)
			refused(t, err, "cut short")
		}
	})
}

func TestGarbledAnswers(t *testing.T) {
	for old, garbled := range map[string]string{"\t0\t": "\t1\t", "regular": "", "L2EK": "/a b", "file\t": "", "c2VjcmV0": "c2VjcmV0!"} {
		_, err := parseFiles(strings.Replace(fileAnswer([]byte("secret")), old, garbled, 1), []string{"/a"}, nil)
		same(t, "record 1 of the host's answer is garbled", fmt.Sprint(err))
	}
	_, err := parseState(stateAnswer, []string{"etcd", "docker"})
	refused(t, err, "the state of docker")
	_, err = parseState(strings.Replace(stateAnswer, "n1", "", 1), nil)
	refused(t, err, "its name")
}

func FuzzAnswers(f *testing.F) {
	f.Add(stateAnswer)
	f.Add(fileAnswer([]byte("a")))
	f.Fuzz(func(t *testing.T, answer string) {
		if state, err := parseState(answer, []string{"etcd"}); err == nil && (len(state.Units) != 1 || state.Units["etcd"].Active == "") {
			t.Fatalf("got %+v", state)
		}
		if files, err := parseFiles(answer, []string{"/a"}, nil); err == nil && len(files) > 0 && (len(files) > 1 || !files["/a"].Exists()) {
			t.Fatalf("got %+v", files)
		}
	})
}
