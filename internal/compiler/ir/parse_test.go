package ir

import (
	"fmt"
	"strings"
	"testing"
)

func ExampleParse() {
	k, err := Parse(`
		kernel clear
		  buffer x#1 size 4 at 56
		{
		  i:i64 = global.x
		  offset:i64 = mul i, 4 // in bytes
		  store.f32 x#1 offset, 0:f32
		  return
		}`)
	if err != nil {
		panic(err)
	}
	fmt.Print(k)
	// Output:
	// kernel clear
	//   buffer x#1 size 4 at 56
	// {
	//   v0:i64 = global.x
	//   v1:i64 = mul v0, 4
	//   store.f32 x#1 v1, 0:f32
	//   return
	// }
}

const everySyntax = `kernel "pair[a, b]" groups subgroups shape 32 2 1 small coarsening 2 tile 8
  buffer größe#1 size 4 at 64 reads writes
  shared s#2 size 32 stride 4 at 16
  private #4 size 12 at 8
  table "p/q.t#7" size 2 data 01ff
  param n size 8 at 56
{
  v0:i32 = arg.s16 56
  v1:f32 = fma -0:f32, 0x7fc00001:f32, +Inf:f32
  v2:f64 = fadd 5e-324:f64, 0.1:f64
  v3:bool = eq &"p/q.t#7", nil
  check v3 else "a \"quoted\", // cause" at "C:\\my files\\k.go:3:4"
  check false else "no position"
  barrier
  barrier fence+faultcheck
  declare #4
  v4:i32 = load.u8 -9223372036854775808, &größe#1
  v5:i32, v6:bool = loop L0 v7:i32, v8:i64 = -1:i32, 2 {
    if L1 true {
      continue L0 v0, v8
    }
    break L0 v7, v3
  }
  block L2 {
    if L3 v6 {
      return
    } else {
      return
    }
    unreachable
  }
  unreachable
}
`

func TestParseReadsWhatStringWrites(t *testing.T) {
	k, err := Parse(everySyntax)
	if err != nil || k.String() != everySyntax {
		t.Fatalf("got %v, %v", k, err)
	}
	sig := k.Signature()
	if sig.Name != "pair[a, b]" || sig.BlockSize != 80 || sig.SharedBytes != 48 || sig.PrivateBytes != 24 ||
		sig.Params[0].Name != "n" || !sig.Params[1].Writes || sig.Sites[0].File != `C:\my files\k.go` || sig.Sites[0].Column != 4 {
		t.Errorf("got the signature %+v", sig)
	}
}

func TestParseSurvivesDamage(t *testing.T) {
	for i := range len(everySyntax) - 1 {
		if _, err := Parse(everySyntax[:i]); err == nil {
			t.Fatalf("the first %d bytes pass for a kernel", i)
		}
		if k, err := Parse(everySyntax[:i] + everySyntax[i+1:]); err == nil {
			if _, err := Parse(k.String()); err != nil {
				t.Fatalf("without byte %d, the kernel cannot be read again: %v", i, err)
			}
		}
	}
}

// TestMalformedKernels covers the parser, and the verifier behind it.
func TestMalformedKernels(t *testing.T) {
	for body, want := range map[string]string{
		"a:i64 = frob 1":                               "line 4: unknown operation frob",
		"a:i64 = add b, 1":                             "unknown value b",
		"a:i32 = add 1:i32, 2147483648:i32":            "unknown value 2147483648:i32",
		"a:int = global.x":                             "unknown type int",
		"a:i64 = global.w":                             "unknown axis w",
		"a:i64 = load.i65 x#1 0":                       "unknown suffix i65",
		"a:i64 = len y#2":                              "unknown object y#2",
		"break L":                                      "unknown label L",
		"check true":                                   "expected else",
		"a:i64 = add 1, 2:i32":                         "add (ID 0) cannot make i64 from [i64 i32]",
		"a:f64 = add 1:f64, 2:f64":                     "cannot make f64",
		"a:i64 = load.i32 x#1 0":                       "cannot make i64",
		"a:i64 = len":                                  "cannot make i64",
		"a:vec4 = pack 1, 2:i32":                       "cannot make vec4",
		"a:i64 = arg.i64 72":                           "bad immediate 72",
		"a:vec2 = pack 1; b:i32 = extract 2 a":         "bad immediate 2",
		"return":                                       "one jump, at its end",
		"block L {; }":                                 "empty region",
		"block L {; continue L; }":                     "bad target",
		"block L {; break L; }; block M {; break L; }": "bad target",
		"a:i64 = block L {; break L true; }":           "break (ID 1) cannot make",
		"loop L i:i32 = 0 {; break L; }":               "loop (ID 0) cannot make",
		"block L {; a:i64 = global.x; break L; }; b:i64 = add a, 1":     "operand 0 is not visible",
		"block L {; block M {; break M; }; unreachable; }; unreachable": "can be reached",
	} {
		_, err := Parse("kernel k\nbuffer x#1 size 8 at 56\n{\n" + strings.ReplaceAll(body, ";", "\n") + "\nreturn\n}")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", body, err, want)
		}
	}
}
