// Facts prints, as JSON, what reflection shows of Kubernetes' API types: the facts that
// kube-apiserver's OpenAPI documents leave out.
package main

import (
	"encoding/json"
	"log"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Type is a Go type without its pointers.
type Type struct {
	// Name is how the JSON decoder's messages spell it.
	Name string `json:"name"`
	// Kind is reflect's, such as "int32" or "slice".
	Kind string `json:"kind"`
	// Struct is the name of a struct's OpenAPI definition.
	Struct string `json:"struct,omitempty"`
	Member *Type  `json:"member,omitempty"`
}

// Field is a field of a struct, or of a struct that is inlined in it.
type Field struct {
	Name   string `json:"name"`
	GoName string `json:"goName"`
	// Numbers are the protobuf numbers of the inlined structs on the way, and then its own.
	Numbers   []int `json:"numbers"`
	Type      Type  `json:"type"`
	Pointer   bool  `json:"pointer"`
	OmitEmpty bool  `json:"omitEmpty"`
	OmitZero  bool  `json:"omitZero"`
}

// Structs holds the fields of each struct that has no JSON form of its own.
type Structs map[string][]Field

var marshaler = reflect.TypeFor[json.Marshaler]()

func definitionName(t reflect.Type) string {
	path := strings.Split(t.PkgPath(), "/")
	domain := strings.Split(path[0], ".")
	slices.Reverse(domain)
	return strings.Join(slices.Concat(domain, path[1:], []string{t.Name()}), ".")
}

func (structs Structs) describe(t reflect.Type) Type {
	if t.Kind() == reflect.Pointer {
		return structs.describe(t.Elem())
	}
	described := Type{Name: t.String(), Kind: t.Kind().String()}
	switch t.Kind() {
	case reflect.Slice, reflect.Map:
		member := structs.describe(t.Elem())
		described.Member = &member
	case reflect.Struct:
		described.Struct = definitionName(t)
		if _, seen := structs[described.Struct]; !seen && !t.Implements(marshaler) {
			// Taking the name first ends the recursion of a struct that holds itself.
			structs[described.Struct] = nil
			structs[described.Struct] = structs.fields(t, []int{})
		}
	}
	return described
}

func (structs Structs) fields(t reflect.Type, outer []int) []Field {
	fields := []Field{}
	for i := range t.NumField() {
		field := t.Field(i)
		options := strings.Split(field.Tag.Get("json"), ",")
		numbers := append(slices.Clone(outer), protobufNumber(field)...)
		switch {
		case field.Type == reflect.TypeFor[metav1.TypeMeta]():
			// The protobuf envelope carries these.
			for _, each := range structs.fields(field.Type, outer) {
				each.Numbers = []int{}
				fields = append(fields, each)
			}
		case options[0] == "" && field.Anonymous:
			fields = append(fields, structs.fields(field.Type, numbers)...)
		case options[0] != "-":
			fields = append(fields, Field{
				Name:      options[0],
				GoName:    field.Name,
				Numbers:   numbers,
				Type:      structs.describe(field.Type),
				Pointer:   field.Type.Kind() == reflect.Pointer,
				OmitEmpty: slices.Contains(options[1:], "omitempty"),
				OmitZero:  slices.Contains(options[1:], "omitzero"),
			})
		}
	}
	return fields
}

// The tag also names a wire type, but a wrong one for dozens of fields.
func protobufNumber(field reflect.StructField) []int {
	for _, part := range strings.Split(field.Tag.Get("protobuf"), ",") {
		if number, err := strconv.Atoi(part); err == nil {
			return []int{number}
		}
	}
	return nil
}

func main() {
	scheme := runtime.NewScheme()
	if err := groupVersions.AddToScheme(scheme); err != nil {
		log.Fatal(err)
	}
	structs := Structs{}
	for kind, t := range scheme.AllKnownTypes() {
		if kind.Version != runtime.APIVersionInternal {
			structs.describe(t)
		}
	}
	facts := map[string]Structs{"structs": structs}
	if err := json.NewEncoder(os.Stdout).Encode(facts); err != nil {
		log.Fatal(err)
	}
}
