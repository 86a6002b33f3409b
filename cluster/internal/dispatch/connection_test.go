//go:build unix

package dispatch

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/protobuf/types/known/durationpb"
)

// serve listens on loopback until the test ends.
func serve(t *testing.T, handle func(net.Conn)) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

func notTemporal(t *testing.T) string { return serve(t, func(net.Conn) {}) }

func TestAServerThatIsNotThereIsAnError(t *testing.T) {
	t.Parallel()
	silent := serve(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	for _, address := range []string{notTemporal(t), silent} {
		f := &fixture{T: t, queue: "q", flags: []string{"--temporal", address}}
		for _, p := range []*process{f.sweep(0), start(t, f.command("worker", "--", "sh"))} {
			p.wantError("cannot connect to Temporal at " + address)
		}
	}
}

func TestNamespacesKeepSweepsApart(t *testing.T) {
	f := newFixture(t, nil)
	const namespace = "synod-test"
	_, err := f.server.WorkflowService().RegisterNamespace(t.Context(), &workflowservice.RegisterNamespaceRequest{
		Namespace:                        namespace,
		WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour),
	})
	if !is[*serviceerror.NamespaceAlreadyExists](err) {
		must(t, err)
	}
	f.worker(1)
	f.wantAnswers(f.sweep(0), 0)

	f.env = []string{"TEMPORAL_NAMESPACE=" + namespace}
	client := f.sweep(0)
	client.awaitText(&client.stdout, "No worker polls")
	f.env = []string{"TEMPORAL_NAMESPACE=missing"}
	f.sweep(0).wantError(`has no namespace "missing"`)
	f.flags = append(f.flags, "--namespace", namespace)
	f.worker(1)
	f.wantAnswers(client, 0)
	f.wantRuns(2)
}

// selfSigned writes a certificate that is its own authority, and serves either end.
func selfSigned(t *testing.T, name string) (certFile, keyFile string) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{DNSNames: []string{name}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	dir := t.TempDir()
	certFile, keyFile = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	must(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o600))
	must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return certFile, keyFile
}

func TestMutualTLSFromFlagsVariablesAndProfiles(t *testing.T) {
	f := newFixture(t, nil)
	const name = "temporal.test"
	cert, key := selfSigned(t, name)
	pair, err := tls.LoadX509KeyPair(cert, key)
	must(t, err)
	config := &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool(), NextProtos: []string{"h2"}}
	config.ClientCAs.AddCert(pair.Leaf)
	proxy := serve(t, func(conn net.Conn) {
		server, err := net.Dial("tcp", f.server.address)
		if err != nil {
			return
		}
		defer server.Close()
		client := tls.Server(conn, config)
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	})

	trust := []string{"--temporal", proxy, "--tls-ca-path", cert, "--tls-server-name", name}
	f.flags = append([]string{"--tls-cert-path", cert, "--tls-key-path", key}, trust...)
	f.worker(1)

	f.flags, f.env = nil, []string{"TEMPORAL_ADDRESS=" + proxy, "TEMPORAL_TLS_SERVER_CA_CERT_PATH=" + cert, "TEMPORAL_TLS_SERVER_NAME=" + name,
		"TEMPORAL_TLS_CLIENT_CERT_PATH=" + cert, "TEMPORAL_TLS_CLIENT_KEY_PATH=" + key}
	f.wantAnswers(f.sweep(0), 0)
	f.flags = []string{"--tls-server-name", "other.test"}
	f.sweep(0).wantError("not other.test")
	f.flags = []string{"--temporal", f.server.address, "--tls=false"}
	f.wantAnswers(f.sweep(1), 1)

	profiles := filepath.Join(t.TempDir(), "temporal.toml")
	must(t, os.WriteFile(profiles, fmt.Appendf(nil,
		"[profile.lab.tls]\nserver_ca_cert_path = %q\nserver_name = %q\nclient_cert_path = %[1]q\nclient_key_path = %[3]q\n", cert, name, key), 0o600))
	f.flags, f.env = trust[:2], []string{"TEMPORAL_CONFIG_FILE=" + profiles, "TEMPORAL_PROFILE=lab"}
	f.wantAnswers(f.sweep(2), 2)

	for _, c := range []struct {
		flags, env []string
		want       string
	}{
		{trust, nil, "cannot connect"},
		{trust[:2], nil, "cannot connect"},
		{[]string{"--temporal", proxy, "--tls-server-name", name}, nil, "certificate"},
		{[]string{"--temporal", f.server.address, "--tls"}, nil, "TLS handshake"},
		{[]string{"--temporal", f.server.address}, []string{"TEMPORAL_API_KEY=key"}, "TLS handshake"},
	} {
		f.flags, f.env = c.flags, c.env
		f.sweep(0).wantError(c.want)
	}
}
