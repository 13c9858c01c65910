package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"pith/internal/base/fault"
	"pith/internal/key/keygen"
	"pith/internal/lookup/resolve"
	"pith/internal/store/redis"
	"pith/internal/store/sqlstore"
	"pith/internal/store/zookeeper"
)

// ClusterOptions name the optional services that nodes share.
type ClusterOptions struct {
	Redis         string   `env:"PITH_REDIS" group:"Cluster" secret:"" placeholder:"URL" help:"redis://…, single or Cluster: a cache that the nodes share."`
	RedisHolds    string   `env:"PITH_REDIS_HOLDS" group:"Cluster" default:"recent" help:"recent, or all: Redis holds every key, so that links redirect and nodes start while the database is down."`
	SpoolDir      string   `env:"PITH_SPOOL_DIR" group:"Cluster" default:"pith-spool" placeholder:"DIR" help:"With --redis-holds all, where clicks wait while the database is down (default: pith-spool)."`
	SpoolMiB      int64    `name:"spool-mib" env:"PITH_SPOOL_MIB" group:"Cluster" default:"1024" help:"Most disk space for one node's waiting clicks, in MiB."`
	CounterSource string   `env:"PITH_COUNTER_SOURCE" group:"Cluster" default:"db" help:"Where counter blocks are leased: db, redis or zookeeper."`
	ZooKeeper     []string `name:"zookeeper" env:"PITH_ZOOKEEPER" group:"Cluster" placeholder:"HOST:PORT" help:"The hosts for --counter-source zookeeper."`

	DBConnections int `name:"db-connections" env:"PITH_DB_CONNECTIONS" group:"Cluster" default:"26" help:"The most connections that this node opens to PostgreSQL or MySQL, from 6 up. It has no use for more than the default."`
}

func (o ClusterOptions) check() error {
	if o.DBConnections < sqlstore.MinConnections {
		return fmt.Errorf("--db-connections must be at least %d, one for each kind of work", sqlstore.MinConnections)
	}
	if o.Redis != "" {
		if _, err := redis.ParseURL(o.Redis); err != nil {
			return err
		}
	}
	switch source := o.CounterSource; {
	case source != "db" && source != "redis" && source != "zookeeper":
		return errors.New("--counter-source must be db, redis or zookeeper")
	case o.RedisHolds != "recent" && !o.holdsAll():
		return errors.New("--redis-holds must be recent or all")
	case o.holdsAll() && o.Redis == "":
		return errors.New("--redis-holds all needs --redis")
	case o.holdsAll() && o.SpoolDir == "":
		return errors.New("--redis-holds all needs a folder in --spool-dir")
	case source == "redis" && o.Redis == "":
		return errors.New("--counter-source redis needs --redis")
	case (source == "zookeeper") != (len(o.ZooKeeper) > 0):
		return errors.New("--counter-source zookeeper and --zookeeper go together")
	}
	return errors.Join(within("--spool-mib", o.SpoolMiB, 1, 1<<20), zookeeper.CheckHosts(o.ZooKeeper))
}

func (o ClusterOptions) holdsAll() bool { return o.RedisHolds == "all" }

func newInstance() string { return strings.ToLower(rand.Text()[:10]) }

// instanceOf returns the database's identity, and gives it one if it has none.
func instanceOf(ctx context.Context, store *sqlstore.Store) (string, error) {
	return store.SettingOr(ctx, sqlstore.InstanceSetting, newInstance())
}

// resolverOptions lack the database and Redis.
func (s *Server) resolverOptions(keys *keygen.Generator) resolve.Options {
	return resolve.Options{
		Keys: keys, Recycles: s.RecycleAfter > 0, DefaultHost: s.base.Host(), Now: s.Now, Log: s.Log,
		CacheEntries: s.serve.CacheEntries, CacheBytes: s.serve.CacheMiB << 20, CacheAge: s.serve.CacheAge,
		FilterBytes: s.serve.FilterMiB << 20, MissRate: s.serve.MissRate,
	}
}

func (s *Server) startResolver(ctx context.Context) (err error) {
	o := s.resolverOptions(s.keys)
	switch o.Source = s.store; {
	case s.serve.holdsAll():
		o.Replica = &resolve.ReplicaOptions{Replica: s.redis.Replica(), Source: s.store}
	case s.redis != nil:
		o.Tier = s.redis
	}
	s.resolver, err = resolve.Start(ctx, o)
	return err
}

// openCluster sets s.redis, if there is one, and returns the source of counter blocks.
func (s *Server) openCluster(ctx context.Context, o Options, store *sqlstore.Store) (keygen.Leaser, error) {
	instance, err := instanceOf(ctx, store)
	if fault.Is(err, fault.Unavailable) {
		// A first start on a full disk. With a temporary identity, the node works but shares nothing in Redis.
		o.Log.Warn("starting without storing the database's identity", "error", err)
		instance = newInstance()
	} else if err != nil {
		return nil, err
	}
	s.instance = instance
	if s.serve.Redis != "" {
		config, err := redis.ParseURL(s.serve.Redis)
		if err != nil {
			return nil, err
		}
		config.Dial = o.Wires.DialRedis
		s.redis = redis.New(config, instance)
	}
	switch s.serve.CounterSource {
	case "redis":
		return &keygen.ExternalLeaser{Source: s.redis, Record: store, Log: o.Log}, nil
	case "zookeeper":
		return &keygen.ExternalLeaser{Source: zookeeper.New(s.serve.ZooKeeper, instance), Record: store, Log: o.Log}, nil
	}
	return store, nil
}
