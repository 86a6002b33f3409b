package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/spf13/pflag"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
)

const dialTimeout = 5 * time.Second

// connection is what the flags say of the server.
type connection struct {
	address, namespace        string
	tls                       *bool // nil leaves it to the other flags and the profile
	cert, key, ca, serverName string
}

func newConnection(flags *pflag.FlagSet) *connection {
	c := &connection{}
	flags.StringVar(&c.address, "temporal", "", "the server's `address` (default "+client.DefaultHostPort+")")
	flags.StringVar(&c.namespace, "namespace", "", `Temporal's namespace (default "default")`)
	flags.BoolFunc("tls", "use TLS, as an API key or any flag below implies", func(text string) error {
		on, err := strconv.ParseBool(text)
		c.tls = &on
		return err
	})
	flags.StringVar(&c.cert, "tls-cert-path", "", "the `file` of the client's certificate")
	flags.StringVar(&c.key, "tls-key-path", "", "the `file` of the client's private key")
	flags.StringVar(&c.ca, "tls-ca-path", "", "the `file` of the authority that signed the server's certificate")
	flags.StringVar(&c.serverName, "tls-server-name", "", "the `name` in the server's certificate")
	return c
}

// options lays the flags over Temporal's environment variables and profile.
func (c *connection) options() (client.Options, error) {
	profile, err := envconfig.LoadClientConfigProfile(envconfig.LoadClientConfigProfileOptions{})
	if err != nil {
		return client.Options{}, fmt.Errorf("cannot load Temporal's profile: %w", err)
	}
	profile.Address = cmp.Or(c.address, profile.Address, client.DefaultHostPort)
	profile.Namespace = cmp.Or(c.namespace, profile.Namespace, client.DefaultNamespace)
	if c.tls != nil || cmp.Or(c.cert, c.key, c.ca, c.serverName) != "" {
		tls := cmp.Or(profile.TLS, &envconfig.ClientConfigTLS{})
		tls.Disabled = c.tls != nil && !*c.tls
		tls.ServerName = cmp.Or(c.serverName, tls.ServerName)
		if c.cert != "" {
			tls.ClientCertPath, tls.ClientCertData = c.cert, nil
		}
		if c.key != "" {
			tls.ClientKeyPath, tls.ClientKeyData = c.key, nil
		}
		if c.ca != "" {
			tls.ServerCACertPath, tls.ServerCACertData = c.ca, nil
		}
		profile.TLS = tls
	}
	return profile.ToClientOptions(envconfig.ToClientOptionsRequest{})
}

// service is a namespace of a server that has answered.
type service struct {
	client.Client
	address, namespace string
}

func (c *connection) dial(ctx context.Context, logs slog.Handler) (*service, error) {
	options, err := c.options()
	if err != nil {
		return nil, err
	}
	options.Logger = log.NewStructuredLogger(slog.New(logs))
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	s := &service{address: options.HostPort, namespace: options.Namespace}
	if s.Client, err = client.DialContext(ctx, options); err != nil {
		return nil, fmt.Errorf("cannot connect to Temporal at %s: %w", s.address, cmp.Or(errors.Unwrap(err), err))
	}
	if _, err = s.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: s.namespace}); err != nil {
		s.Close()
		if is[*serviceerror.NamespaceNotFound](err) {
			return nil, fmt.Errorf("the server at %s has no namespace %q", s.address, s.namespace)
		}
		return nil, fmt.Errorf("cannot use the namespace %q at %s: %w", s.namespace, s.address, err)
	}
	return s, nil
}

// unanswered includes the deadline, since the SDK retries a server that is down until then.
func unanswered(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || is[*serviceerror.DeadlineExceeded](err) || is[*serviceerror.Unavailable](err)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
