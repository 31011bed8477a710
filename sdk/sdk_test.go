package sdk

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
)

const customProfile = `
profiles:
  custom:
    extends: simple
    headers: {timestamp: X-Time, signature: X-Hmac}
    signature: {signs: "{timestamp}:{body}", prefix: "", encoding: base64}
`

// A workshop is a copy of one SDK, with a server of its own.
type workshop struct {
	testing.TB
	dir string
	env []string
}

// newWorkshop copies the named files and folders, so that nothing built in the checkout can stand in for the package.
func newWorkshop(t testing.TB, sdk string, names ...string) workshop {
	dir := t.TempDir()
	for _, name := range names {
		from, to := filepath.Join(sdk, name), filepath.Join(dir, name)
		if testkit.Must(os.Stat(from))(t).IsDir() {
			testkit.Check(t, os.CopyFS(to, os.DirFS(from)))
		} else {
			testkit.Check(t, os.WriteFile(to, testkit.Must(os.ReadFile(from))(t), 0o600))
		}
	}
	vectors := testkit.WriteFile(t, "vectors.json", string(testkit.Must(os.ReadFile("../signature/testdata/vectors.json"))(t)))
	s := testkit.SQLite(t).Start(testkit.YAML(customProfile))
	return workshop{t, dir, append(os.Environ(), "HOOKLINE_URL="+s.URL, "HOOKLINE_KEY="+testkit.AdminKey, "SIGNATURE_VECTORS="+vectors)}
}

func (w workshop) run(folder, name string, args ...string) string {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = filepath.Join(w.dir, folder), w.env, time.Second
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

// find returns the files that match a pattern, of which there must be some.
func (w workshop) find(pattern string) []string {
	w.Helper()
	paths := testkit.Must(filepath.Glob(filepath.Join(w.dir, pattern)))(w)
	if len(paths) == 0 {
		w.Fatalf("no file matches %s", pattern)
	}
	return paths
}

// expectLicence checks that an installed folder holds the repository's licence, at whatever depth its tools put it.
func (w workshop) expectLicence(pattern string) {
	w.Helper()
	folder := w.find(pattern)[0]
	installed, err := os.ReadFile(filepath.Join(folder, "LICENSE"))
	if err != nil {
		installed = testkit.Must(os.ReadFile(filepath.Join(folder, "licenses", "LICENSE")))(w)
	}
	testkit.Equal(w, "the licence", string(installed), string(testkit.Must(os.ReadFile("../LICENSE"))(w)))
}

// installTypeScript packs the SDK, installs it beside its tests, and compiles those against its declarations.
func installTypeScript(t testing.TB) workshop {
	w := newWorkshop(t, "typescript", "package.json", "package-lock.json", "tsconfig.json", "tsconfig.commonjs.json",
		"LICENSE", "src", "test")
	w.env = append(w.env, "npm_config_audit=false", "npm_config_update_notifier=false")
	testkit.Need(t, "npm", "ci", "--prefer-offline", "--no-audit", "--prefix", w.dir) // the compiler, from the registry
	w.run(".", "npm", "pack")
	w.run("test", "npm", "install", "--offline", w.find("*.tgz")[0])
	w.run(".", "npm", "exec", "--offline", "--", "tsc", "--project", "test")
	return w
}

func TestTypeScriptPackage(t *testing.T) {
	t.Parallel()
	w := installTypeScript(t)
	w.env = append(w.env, "CONTRACT_VECTORS="+contractVectors(t), "BATCH_SAMPLE="+batchSample(t))
	t.Log(w.run("test", "node", append([]string{"--test", "--test-reporter=dot"}, w.find("test/dist/*.test.*js")...)...))
	// Before 20.19, Node could not require an ES module, and so takes the package's other form.
	w.env = append(w.env, "NODE_OPTIONS=--no-experimental-require-module")
	t.Log(w.run("test", "node", "dist/commonjs.test.cjs"))
	w.expectLicence("test/node_modules/hookline")
}

// installPython builds a wheel and installs it in a new environment, whose interpreter it returns.
func installPython(t testing.TB) (workshop, string) {
	python := testkit.Python(t, "build.env, cryptography, ensurepip, setuptools, wheel, tomllib")
	w := newWorkshop(t, "python", "pyproject.toml", "LICENSE", "src", "tests")
	w.run(".", python, "-m", "build", "--wheel", "--no-isolation")
	w.run(".", python, "-m", "venv", "--system-site-packages", "venv") // for cryptography
	python = w.find("venv/bin/python")[0]
	w.run(".", python, "-m", "pip", "install", "--no-index", "--ignore-installed", w.find("dist/*.whl")[0])
	return w, python
}

func TestPythonPackage(t *testing.T) {
	t.Parallel()
	w, python := installPython(t)
	w.env = append(w.env, "CONTRACT_VECTORS="+contractVectors(t), "BATCH_SAMPLE="+batchSample(t))
	t.Log(w.run("tests", python, "-m", "unittest"))
	w.expectLicence("venv/lib/*/site-packages/hookline-*.dist-info")
}

// BenchmarkPublish logs each SDK's rate beside that of bare requests from the same language.
func BenchmarkPublish(b *testing.B) {
	b.Run("TypeScript", func(b *testing.B) { b.Log(installTypeScript(b).run("test", "node", "dist/bench.js")) })
	b.Run("Python", func(b *testing.B) {
		w, python := installPython(b)
		b.Log(w.run("tests", python, "bench.py"))
	})
}
