package tools

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"hash"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
)

var textTools = []Tool{
	coreutil("cat", "", 0, cat),
	coreutil("tee", "a|append", 0, tee),
	coreutil("head", ownSyntax, 0, head),
	coreutil("tail", ownSyntax, 0, tail),
	coreutil("wc", "l|lines w|words c|bytes", 0, wc),
	coreutil("cut", "d|delimiter= f|fields= c|b|characters|bytes= s|only-delimited", 0, cut),
	coreutil("tr", "+d|delete s|squeeze-repeats", 1, tr),
	{Path: "/usr/bin/sort", Package: "coreutils", options: "r|reverse u|unique n|numeric-sort", trouble: 2, run: sortLines},
	coreutil("uniq", "", 0, uniq),
	coreutil("base64", "d|decode w|wrap=", 0, base64Tool),
	coreutil("md5sum", "", 0, func(c *call) { c.checksums(md5.New) }),
	coreutil("sha256sum", "", 0, func(c *call) { c.checksums(sha256.New) }),
	{Path: "/usr/bin/cmp", Package: "diffutils", options: "s|silent|quiet", minArgs: 1, trouble: 2, run: compare},
}

func (c *call) open(name string) (io.Reader, error) {
	if name == "-" {
		return c.p.Stdin, nil
	}
	return c.fs.OpenFile(name, os.O_RDONLY, 0)
}

func cat(c *call) {
	for _, name := range orStdin(c.Args) {
		// A file is read whole, so that "cat a >>a" ends.
		if name != "-" {
			c.inputs([]string{name}, func(_, content string) { c.printf("%s", content) })
			continue
		}
		_, err := io.CopyBuffer(c.p.Stdout, c.p.Stdin, make([]byte, 4<<10))
		c.ok(err, "-")
	}
}

func tee(c *call) {
	outputs, flag := []io.Writer{c.p.Stdout}, os.O_TRUNC
	if c.Has("a") {
		flag = os.O_APPEND
	}
	for _, name := range c.Args {
		if handle, err := c.fs.OpenFile(name, os.O_WRONLY|os.O_CREATE|flag, 0o666); c.ok(err, "%s", name) {
			outputs = append(outputs, handle)
		}
	}
	_, err := io.Copy(io.MultiWriter(outputs...), c.p.Stdin)
	c.ok(err, "write error")
}

var oldCount = regexp.MustCompile(`^-\d+$`)

// portion reads the command line of head or tail, which still take "-5" for "-n 5".
func (c *call) portion() (input io.Reader, count int, fromStart, ok bool) {
	args := slices.Clone(c.Args)
	if len(args) > 0 && oldCount.MatchString(args[0]) {
		args[0] = "-n" + args[0][1:]
	}
	options, err := getopt.Parse(args, "n|lines= c|bytes=")
	if !c.ok(err, "usage") {
		return nil, 0, false, false
	}
	c.Options = options
	number := c.Or("c", c.Or("n", "10"))
	if count, err = strconv.Atoi(number); err != nil || count < 0 || len(c.Args) > 1 {
		c.fail("the lab takes a count that is not negative, and at most one file")
		return nil, 0, false, false
	}
	input, err = c.open(orStdin(c.Args)[0])
	return input, count, strings.HasPrefix(number, "+"), c.ok(err, "cannot open '%s' for reading", orStdin(c.Args)[0])
}

func head(c *call) {
	input, count, _, ok := c.portion()
	if !ok {
		return
	}
	if c.Has("c") {
		_, err := io.Copy(c.p.Stdout, io.LimitReader(input, int64(count)))
		c.ok(err, "error reading")
		return
	}
	for reader := bufio.NewReader(input); count > 0; count-- {
		line, err := reader.ReadString('\n')
		if c.printf("%s", line); err != nil {
			return
		}
	}
}

func tail(c *call) {
	input, count, fromStart, ok := c.portion()
	if !ok {
		return
	}
	content, err := io.ReadAll(input)
	c.ok(err, "error reading")
	pieces := slices.Collect(bytes.Lines(content))
	if c.Has("c") {
		pieces = slices.Collect(slices.Chunk(content, 1))
	}
	first := len(pieces) - count
	if fromStart {
		first = min(count-1, len(pieces))
	}
	c.printf("%s", bytes.Join(pieces[max(first, 0):], nil))
}

func wc(c *call) {
	if len(c.Given) != 1 || len(c.Args) > 1 {
		c.fail("the lab's wc takes one of -l, -w and -c, and at most one file")
		return
	}
	c.inputs(c.Args, func(_, content string) {
		count := map[string]int{"l": strings.Count(content, "\n"), "w": len(strings.Fields(content)), "c": len(content)}[c.Given[0].Name]
		c.println(strings.Join(append([]string{strconv.Itoa(count)}, c.Args...), " "))
	})
}

// parseRanges reads a list such as "1,3-5,7-".
func parseRanges(list string) (ranges [][2]int, ok bool) {
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.Atoi(cmp.Or(from, "1"))
		last, errLast := strconv.Atoi(cmp.Or(to, strconv.Itoa(math.MaxInt)))
		if from+to == "" || errFirst != nil || errLast != nil || first < 1 || last < first {
			return nil, false
		}
		ranges = append(ranges, [2]int{first, last})
	}
	return ranges, true
}

func cut(c *call) {
	ranges, ok := parseRanges(c.Or("f", c.Value("c")))
	delimiter := c.Or("d", "\t")
	if !ok || len(delimiter) != 1 {
		c.fail("invalid list or delimiter")
		return
	}
	if !c.Has("f") {
		delimiter = ""
	}
	c.inputs(c.Args, func(_, content string) {
		for _, line := range lines(content) {
			var kept []string
			for i, field := range strings.Split(line, delimiter) {
				if slices.ContainsFunc(ranges, func(r [2]int) bool { return r[0] <= i+1 && i+1 <= r[1] }) {
					kept = append(kept, field)
				}
			}
			if strings.Contains(line, delimiter) {
				c.println(strings.Join(kept, delimiter))
			} else if !c.Has("s") {
				c.println(line)
			}
		}
	})
}

var setElement = regexp.MustCompile(`(?s)\[:[a-z]+:\]|[^\\]-[^\\]|\\[0-7]{1,3}|\\.|.`)

// parseSet spells out one of tr's sets.
func parseSet(spec string) (set []byte, err error) {
	for _, element := range setElement.FindAllString(spec, -1) {
		switch {
		case strings.HasPrefix(element, "[:"):
			class, err := regexp.Compile("[" + element + "]")
			if err != nil {
				return nil, fmt.Errorf("invalid character class '%s'", element)
			}
			for b := range byte(128) {
				if class.Match([]byte{b}) {
					set = append(set, b)
				}
			}
		case len(element) > 1 && element[0] == '\\':
			set = append(set, unescape(element[1:]))
		case len(element) == 3 && element[1] == '-':
			for b := int(element[0]); b <= int(element[2]); b++ {
				set = append(set, byte(b))
			}
		default:
			set = append(set, element...)
		}
	}
	return set, nil
}

func unescape(escaped string) byte {
	if code, err := strconv.ParseUint(escaped, 8, 8); err == nil {
		return byte(code)
	}
	return cmp.Or(map[string]byte{"n": '\n', "t": '\t', "r": '\r', "f": '\f', "v": '\v', "a": '\a'}[escaped], escaped[0])
}

func tr(c *call) {
	from, errFrom := parseSet(c.Args[0])
	last, errLast := parseSet(c.Args[len(c.Args)-1])
	translating := !c.Has("d") && len(c.Args) == 2
	if !c.ok(cmp.Or(errFrom, errLast), "bad set") {
		return
	} else if len(c.Args) > 2 || translating && len(last) == 0 || !translating && !c.Has("d", "s") {
		c.fail("wrong number of operands")
		return
	}
	c.inputs(nil, func(_, content string) {
		var out []byte
		for _, b := range []byte(content) {
			if i := bytes.LastIndexByte(from, b); i >= 0 && c.Has("d") {
				continue
			} else if i >= 0 && translating {
				b = last[min(i, len(last)-1)]
			}
			if !c.Has("s") || !bytes.HasSuffix(out, []byte{b}) || bytes.IndexByte(last, b) < 0 {
				out = append(out, b)
			}
		}
		c.printf("%s", out)
	})
}

var leadingNumber = regexp.MustCompile(`^\s*-?[0-9]*\.?[0-9]+`)

func sortLines(c *call) {
	var all []string
	if c.inputs(c.Args, func(_, content string) { all = append(all, lines(content)...) }); c.status != 0 {
		return
	}
	order := strings.Compare
	if c.Has("n") {
		number := func(line string) float64 {
			n, _ := strconv.ParseFloat(strings.TrimSpace(leadingNumber.FindString(line)), 64) // no number counts as 0
			return n
		}
		order = func(a, b string) int { return cmp.Compare(number(a), number(b)) }
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(order(a, b), strings.Compare(a, b)) })
	if c.Has("u") {
		all = slices.CompactFunc(all, func(a, b string) bool { return order(a, b) == 0 })
	}
	if c.Has("r") {
		slices.Reverse(all)
	}
	for _, line := range all {
		c.println(line)
	}
}

func uniq(c *call) {
	c.inputs(orStdin(c.Args)[:1], func(_, content string) {
		for _, line := range slices.Compact(lines(content)) {
			c.println(line)
		}
	})
}

func base64Tool(c *call) {
	width, err := strconv.Atoi(c.Or("w", "76"))
	if err != nil || width < 0 || len(c.Args) > 1 {
		c.fail("invalid wrap size, or extra operand")
		return
	}
	c.inputs(c.Args, func(_, content string) {
		if c.Has("d") {
			decoded, err := base64.StdEncoding.DecodeString(content)
			if c.printf("%s", decoded); err != nil {
				c.fail("invalid input")
			}
			return
		}
		encoded := base64.StdEncoding.AppendEncode(nil, []byte(content))
		if width > 0 && len(encoded) > 0 {
			encoded = append(bytes.Join(slices.Collect(slices.Chunk(encoded, width)), []byte("\n")), '\n')
		}
		c.printf("%s", encoded)
	})
}

func (c *call) checksums(algorithm func() hash.Hash) {
	c.inputs(c.Args, func(name, content string) {
		sum := algorithm()
		sum.Write([]byte(content))
		c.printf("%x  %s\n", sum.Sum(nil), name)
	})
}

func compare(c *call) {
	names := append(c.Args, "-")[:2]
	a, errA := c.read(names[0])
	b, errB := c.read(names[1])
	switch err := cmp.Or(errA, errB); {
	case err != nil && c.Has("s"):
		c.status = c.trouble
	case !c.ok(err, "%s or %s", names[0], names[1]):
	case !bytes.Equal(a, b):
		if c.status = 1; !c.Has("s") {
			c.printf("%s %s differ\n", names[0], names[1])
		}
	}
}
