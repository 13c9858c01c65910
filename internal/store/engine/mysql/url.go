package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
)

var errBadURL = errors.New("--db must be like mysql://user:password@host:3306/name, with the password percent-encoded")

// parseURL reads user:password@host:port,host:port/name?options, and returns a configuration for each host.
func parseURL(address string) ([]*mysql.Config, error) {
	authority, rest, _ := strings.Cut(address, "/")
	at := strings.LastIndex(authority, "@") + 1
	// net/url takes only one host, and its errors quote the password.
	u, err := url.Parse("mysql://" + authority[:at] + "host/" + rest)
	if err != nil || len(u.Path) < 2 {
		return nil, errBadURL
	}
	options, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, errBadURL
	}
	known := []string{"ssl-mode", "ssl-ca", "ssl-cert", "ssl-key", "tls", "socket"}
	for name := range options {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("--db has the option %.30q; a MySQL URL takes only %s", name, strings.Join(known, ", "))
		}
	}

	base := mysql.NewConfig()
	base.User, base.DBName, base.Net = u.User.Username(), u.Path[1:], "tcp"
	base.Passwd, _ = u.User.Password()
	base.InterpolateParams = true // one round trip for a statement, not three
	base.RejectReadOnly, base.Logger = true, &mysql.NopLogger{}
	if base.TLS, base.AllowFallbackToPlaintext, err = tlsConfig(options); err != nil {
		return nil, fmt.Errorf("--db: %w", err)
	}
	if socket := options.Get("socket"); socket != "" {
		base.Net, base.Addr = "unix", socket
		return []*mysql.Config{base}, nil
	}

	var configs []*mysql.Config
	for hostPort := range strings.SplitSeq(authority[at:], ",") {
		host, port, err := net.SplitHostPort(hostPort)
		if err != nil {
			host, port = strings.Trim(hostPort, "[]"), "3306"
		}
		if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" {
			return nil, errBadURL
		}
		config := base.Clone()
		config.Addr = net.JoinHostPort(host, port)
		configs = append(configs, config)
	}
	return configs, nil
}

// tlsConfig follows the mysql client's options, and the Go driver's tls.
func tlsConfig(options url.Values) (config *tls.Config, optional bool, err error) {
	config = &tls.Config{MinVersion: tls.VersionTLS12}
	fallback := "preferred"
	if path := options.Get("ssl-ca"); path != "" {
		pem, err := os.ReadFile(path)
		if err != nil {
			return nil, false, err
		}
		if config.RootCAs, fallback = x509.NewCertPool(), "verify_ca"; !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, false, fmt.Errorf("%s holds no PEM certificate", path)
		}
	}
	if options.Has("ssl-cert") || options.Has("ssl-key") {
		pair, err := tls.LoadX509KeyPair(options.Get("ssl-cert"), options.Get("ssl-key"))
		if err != nil {
			return nil, false, fmt.Errorf("ssl-cert and ssl-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}

	switch strings.ToLower(cmp.Or(options.Get("ssl-mode"), options.Get("tls"), fallback)) {
	case "disabled", "false":
		return nil, false, nil
	case "preferred":
		config.InsecureSkipVerify, optional = true, true
	case "required", "skip-verify":
		config.InsecureSkipVerify = true
	case "verify_ca":
		config.InsecureSkipVerify, config.VerifyConnection = true, verifyChain(config.RootCAs)
	case "verify_identity", "true":
	default:
		return nil, false, errors.New("ssl-mode must be disabled, preferred, required, verify_ca or verify_identity")
	}
	return config, optional, nil
}

// verifyChain checks who signed the server's certificate, but not the name on it.
func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, c := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(c)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
}
