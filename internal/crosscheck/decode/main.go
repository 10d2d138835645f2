// Decode is the child process of package disasm. It answers the requests on its
// standard input until that ends.
package main

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"
	"golang.org/x/arch/x86/x86asm"

	"github.com/lockstep-go/lockstep/internal/testing/disasm"
)

func main() {
	requests, replies := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for {
		var r disasm.Request
		err := requests.Decode(&r)
		if errors.Is(err, io.EOF) {
			return
		}
		if err == nil {
			err = replies.Encode(decode(r))
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

func decode(r disasm.Request) (reply disasm.Reply) {
	for rest := r.Code; len(rest) > 0; {
		line, size, err := decoders[r.Arch](rest)
		if err != nil {
			reply.Error = fmt.Sprintf("cannot decode % .16x, at offset %d: %v", rest, len(r.Code)-len(rest), err)
			break
		}
		reply.Lines, rest = append(reply.Lines, line), rest[size:]
	}
	return reply
}

// decoders decode the first instruction of some code.
var decoders = map[string]func(code []byte) (line string, size int, err error){
	"amd64": func(code []byte) (string, int, error) {
		in, err := x86asm.Decode(code, 64)
		if err == nil && in.Op == 0 {
			err = errors.New("a prefix without an instruction")
		}
		if err != nil {
			return "", 0, err
		}
		return x86asm.IntelSyntax(in, 0, nil), in.Len, nil
	},
	"arm64": func(code []byte) (string, int, error) {
		in, err := arm64asm.Decode(code)
		if err != nil {
			return "", 0, err
		}
		return strings.TrimSpace(arm64asm.GNUSyntax(in)), 4, nil
	},
}
