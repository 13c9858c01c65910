package testserver

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"
)

// KeyPair is a certificate for 127.0.0.1, from a CA of its own.
type KeyPair struct {
	CertFile, KeyFile, RootFile string
	Roots                       *x509.CertPool
}

// NewKeyPair writes the files of a new pair.
func NewKeyPair(t testing.TB) KeyPair {
	t.Helper()
	dir, made := newWorkdir(t), newCertificates(t)
	pair := KeyPair{dir.write("cert.pem", made.cert), dir.write("key.pem", made.key), dir.write("root.pem", made.ca), x509.NewCertPool()}
	pair.Roots.AppendCertsFromPEM([]byte(made.ca))
	return pair
}

func accepting(port int) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", address(port))
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

// Nginx runs nginx with site as the content of its http block, and returns once it listens on port.
// A warning about the site fails the test.
func Nginx(t testing.TB, site string, port int) *Process {
	t.Helper()
	program, dir := findProgram(t, "nginx-light", "nginx", "/usr/sbin/nginx"), newWorkdir(t)
	config := "daemon off; master_process off; pid nginx.pid; error_log stderr warn; events {}\nhttp {\naccess_log off;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		config += fmt.Sprintf("%s_temp_path %[1]s;\n", kind)
	}
	args := []string{"-p", dir.root, "-e", "stderr", "-c", dir.write("nginx.conf", config+site+"}\n")}
	if warnings := dir.run(program, append(args, "-t", "-q")...); warnings != "" {
		t.Fatalf("nginx warns: %s", warnings)
	}
	p := newProcess(dir, program, accepting(port))
	p.start(args...)
	return p
}

// Caddy runs Caddy with site as its Caddyfile, and returns once it listens on port. It asks no
// authority for a certificate, and opens no other port.
func Caddy(t testing.TB, site string, port int) *Process {
	t.Helper()
	program, dir := findProgram(t, "caddy", "caddy"), newWorkdir(t)
	config := dir.write("Caddyfile", "{\nadmin off\nauto_https off\nservers {\nprotocols h1 h2\n}\n}\n"+site)
	p := newProcess(dir, "env", accepting(port))
	p.start("XDG_CONFIG_HOME="+dir.root, "XDG_DATA_HOME="+dir.root, program, "run", "--config", config)
	return p
}

// An Authority is Pebble, a test server for ACME, with a name server of its own in which every
// name is 127.0.0.1.
type Authority struct {
	*Process
	// Directory is served with Own, which Client trusts.
	Directory string
	Own       KeyPair
	Client    *http.Client
	// Roots verify the certificates that it issues.
	Roots *x509.CertPool
	// HTTPAddr and TLSAddr are where it looks for the answers to challenges, in place of ports 80 and 443.
	HTTPAddr, TLSAddr string
}

// Pebble starts an authority that validates every order afresh.
func Pebble(t testing.TB) *Authority {
	t.Helper()
	program, nameServer := findProgram(t, "pebble", "pebble"), findProgram(t, "pebble", "pebble-challtestsrv")
	// FreePort holds the UDP port on 127.0.0.1, so the name server takes the next loopback address.
	dns, dnsControl := fmt.Sprint("127.0.0.2:", FreePort(t)), FreePort(t)
	newProcess(newWorkdir(t), nameServer, accepting(dnsControl)).start(
		"-dns01", dns, "-management", address(dnsControl), "-defaultIPv6", "", "-http01", "", "-https01", "", "-tlsalpn01", "")

	dir, port, control, httpPort, tlsPort := newWorkdir(t), FreePort(t), FreePort(t), FreePort(t), FreePort(t)
	a := &Authority{Directory: "https://" + address(port) + "/dir", Own: NewKeyPair(t), Roots: x509.NewCertPool(), HTTPAddr: address(httpPort), TLSAddr: address(tlsPort)}
	a.Client = TrustingClient(t, a.Own.Roots, "")
	config := dir.write("pebble.json", fmt.Sprintf(
		`{"pebble": {"listenAddress": %q, "managementListenAddress": %q, "certificate": %q, "privateKey": %q, "httpPort": %d, "tlsPort": %d}}`,
		address(port), address(control), a.Own.CertFile, a.Own.KeyFile, httpPort, tlsPort))
	a.Process = newProcess(dir, "env", func(ctx context.Context) error {
		root, err := a.Client.Get("https://" + address(control) + "/roots/0")
		if err != nil {
			return err
		}
		defer root.Body.Close()
		if text, err := io.ReadAll(root.Body); !a.Roots.AppendCertsFromPEM(text) {
			return fmt.Errorf("no root certificate in %q: %w", text, err)
		}
		return accepting(port)(ctx)
	})
	a.start("PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0", "PEBBLE_AUTHZREUSE=0", program, "-config", config, "-dnsserver", dns)
	return a
}

// TrustingClient speaks HTTP/2 where it can, and follows no redirect. Unless addr is empty, it
// connects there whatever the URL says, and so looks no name up.
func TrustingClient(t testing.TB, roots *x509.CertPool, addr string) *http.Client {
	transport := &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true, DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, named string) (net.Conn, error) {
			return (&net.Dialer{}).DialContext(ctx, network, cmp.Or(addr, named))
		},
	}
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Timeout: patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}
