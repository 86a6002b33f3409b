package govalue

import (
	"fmt"
	"reflect"
	"regexp"
	"runtime"
	"unsafe"

	"github.com/zeebo/xxh3"
)

// A fingerprint stands for a type or a function, alike in every process of one binary.
type fingerprint = [16]byte

// A dynamicType is a type that was met in an interface.
type dynamicType struct {
	kind   unsafe.Pointer // the interface's first word
	name   fingerprint
	plan   *plan
	direct bool
}

type function struct {
	name    fingerprint
	closure bool
}

func typeFingerprint(t reflect.Type) fingerprint {
	return xxh3.Hash128(fmt.Appendf(nil, "%s %s %d", t.PkgPath(), t, compilersHash(t))).Bytes()
}

// dynamicTypeAt is the type in the non-nil interface of type static at p.
func (h *hasher) dynamicTypeAt(static reflect.Type, p unsafe.Pointer) *dynamicType {
	kind := (*interfaceWords)(p).kind
	d, ok := h.types[kind]
	if !ok {
		t := reflect.NewAt(static, p).Elem().Elem().Type()
		d = &dynamicType{kind, typeFingerprint(t), h.inspector.planFor(t), isDirect(t)}
		h.types[kind] = d
	}
	return d
}

var closureName = regexp.MustCompile(`\.func\d+(\.\d+)*$|-fm$|^reflect\.(makeFuncStub|methodValueCall)$`)

func functionName(entry uintptr) string {
	return runtime.FuncForPC(entry).Name()
}

func (h *hasher) functionAt(entry uintptr) function {
	f, ok := h.functions[entry]
	if !ok {
		// The instances of a generic function share a name, but not their place in the binary.
		name, place := functionName(entry), entry-reflect.ValueOf(functionName).Pointer()
		f = function{xxh3.Hash128(fmt.Appendf(nil, "%s %d", name, place)).Bytes(), closureName.MatchString(name)}
		h.functions[entry] = f
	}
	return f
}
