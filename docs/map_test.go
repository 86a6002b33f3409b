package docs_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

var quotedPath = regexp.MustCompile("`([^`]+)`")

func TestTheMapHasEveryPackageAndNoOther(t *testing.T) {
	layerOf, importsOf := mappedLayers(t), packagesOfRepository(t)
	for dir := range importsOf {
		if _, isMapped := layerOf[dir]; !isMapped {
			t.Errorf("map.md lacks the package %s", dir)
		}
	}
	for dir := range layerOf {
		if _, exists := importsOf[dir]; !exists {
			t.Errorf("map.md has %s, which is no package", dir)
		}
	}
}

func TestImportsGoDownTheMap(t *testing.T) {
	layerOf := mappedLayers(t)
	for dir, imports := range packagesOfRepository(t) {
		for _, imported := range imports {
			if layer, isMapped := layerOf[imported]; isMapped && layer < layerOf[dir] {
				t.Errorf("%s imports %s, which map.md has in a higher layer", dir, imported)
			}
		}
	}
}

func TestTheMapsStartingPointsExist(t *testing.T) {
	_, starts := halvesOfMap(t)
	for _, quoted := range quotedPath.FindAllStringSubmatch(starts, -1) {
		if _, err := os.Stat(path.Join("..", quoted[1])); err != nil {
			t.Error(err)
		}
	}
}

func halvesOfMap(t *testing.T) (layers, starts string) {
	page, err := os.ReadFile("map.md")
	if err != nil {
		t.Fatal(err)
	}
	layers, starts, _ = strings.Cut(string(page), "\n## ")
	return layers, starts
}

// mappedLayers gives each package in the map's first table the number of its layer, from the top.
func mappedLayers(t *testing.T) map[string]int {
	table, _ := halvesOfMap(t)
	layerOf, layer := map[string]int{}, 0
	for row := range strings.Lines(table) {
		columns := strings.Split(row, "|")
		if len(columns) < 4 {
			continue
		}
		if strings.TrimSpace(columns[1]) != "" {
			layer++
		}
		for _, quoted := range quotedPath.FindAllStringSubmatch(columns[2], -1) {
			if _, isTwice := layerOf[quoted[1]]; isTwice {
				t.Errorf("map.md has %s twice", quoted[1])
			}
			layerOf[quoted[1]] = layer
		}
	}
	return layerOf
}

// packagesOfRepository gives, for each package's folder, the folders that it imports outside its tests. It reads the
// files, since go list sees one module and one platform at a time.
func packagesOfRepository(t *testing.T) map[string][]string {
	const module = "github.com/synod/synod"
	importsOf := map[string][]string{}
	err := fs.WalkDir(os.DirFS(".."), ".", func(name string, entry fs.DirEntry, err error) error {
		base := path.Base(name)
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (base == "testdata" || base == "node_modules" || strings.ContainsAny(base[:1], "._")):
			return fs.SkipDir
		case entry.IsDir() || path.Ext(name) != ".go":
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join("..", name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		imports := importsOf[path.Dir(name)]
		for _, spec := range file.Imports {
			if dir, isOwn := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); isOwn && !strings.HasSuffix(name, "_test.go") {
				imports = append(imports, path.Clean("."+dir))
			}
		}
		importsOf[path.Dir(name)] = imports
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return importsOf
}
