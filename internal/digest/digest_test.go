package digest

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"
)

// The digest is that of "abc", from FIPS 180.
const file = `lockstep digests 1
device "cuda:0 (NVIDIA H100, 13.0)"
ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad "größe \"1\"\n"
`

var record = Record{[]string{"cuda:0 (NVIDIA H100, 13.0)"}, map[string]Sum{"größe \"1\"\n": sha256.Sum256([]byte("abc"))}}

func TestFormat(t *testing.T) {
	if got := string(record.Format()); got != file {
		t.Errorf("got\n%s", got)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	inUTF16 := func(order binary.ByteOrder) string {
		data, _ := binary.Append(nil, order, utf16.Encode([]rune("\ufeff"+file))) // numbers cannot fail
		return string(data)
	}
	for _, text := range []string{
		file, inUTF16(binary.LittleEndian), inUTF16(binary.BigEndian),
		"\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"), strings.TrimSpace(file),
		"# From the cluster.\n\n" + strings.ReplaceAll(file, "\n", " \n\n"),
	} {
		if got, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, record) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

func TestDamage(t *testing.T) {
	for _, c := range []struct {
		text, want string
		foreign    bool
	}{
		{"", "empty", false},
		{"package p\n", `starts with "package p"`, true},
		{strings.Replace(file, "1", "2", 1), `"lockstep digests 2"`, true},
		{file[:len(file)-5], "line 3 is damaged", false},
		{strings.Replace(file, "ba78", "ba", 1), "line 3 is damaged", false},
		{file + "<<<<<<< HEAD\n", "line 4 is damaged", false},
		{file + strings.Split(file, "\n")[2], "has a digest already", false},
	} {
		if _, err := Parse([]byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, ErrForeign) != c.foreign {
			t.Errorf("%q gives %v, want %s", c.text, err, c.want)
		}
	}
}
