--- # image.openshift.io/v1 ImageStream openshift/dotnet
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  annotations:
    openshift.io/display-name: .NET Core
  name: dotnet
  namespace: openshift
spec:
  tags:
  - annotations:
      iconClass: icon-dotnet
      openshift.io/display-name: .NET Core 1.0
      sampleContextDir: app
      sampleRef: dotnetcore-1.0
      sampleRepo: https://github.com/redhat-developer/s2i-dotnetcore-ex.git
      supports: dotnet:1.0,dotnet
      tags: builder,.net,dotnet,dotnetcore
      version: "1.0"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/dotnet/dotnetcore-10-rhel7:1.0
    name: "1.0"
    referencePolicy:
      type: Source
  - annotations:
      iconClass: icon-dotnet
      openshift.io/display-name: .NET Core 1.1
      sampleContextDir: app
      sampleRef: dotnetcore-1.1
      sampleRepo: https://github.com/redhat-developer/s2i-dotnetcore-ex.git
      supports: dotnet:1.1,dotnet
      tags: builder,.net,dotnet,dotnetcore
      version: "1.1"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/dotnet/dotnetcore-11-rhel7:1.1
    name: "1.1"
    referencePolicy:
      type: Source
  - annotations:
      iconClass: icon-dotnet
      openshift.io/display-name: .NET Core 2.0
      sampleContextDir: app
      sampleRef: dotnetcore-2.0
      sampleRepo: https://github.com/redhat-developer/s2i-dotnetcore-ex.git
      supports: dotnet:2.0,dotnet
      tags: builder,.net,dotnet,dotnetcore
      version: "2.0"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/dotnet/dotnet-20-rhel7:2.0
    name: "2.0"
    referencePolicy:
      type: Source
  - annotations:
      iconClass: icon-dotnet
      openshift.io/display-name: .NET Core 2.1
      sampleContextDir: app
      sampleRef: dotnetcore-2.1
      sampleRepo: https://github.com/redhat-developer/s2i-dotnetcore-ex.git
      supports: dotnet:2.1,dotnet
      tags: builder,.net,dotnet,dotnetcore
      version: "2.1"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/dotnet/dotnet-21-rhel7:2.1
    name: "2.1"
    referencePolicy:
      type: Source
  - annotations:
      iconClass: icon-dotnet
      openshift.io/display-name: .NET Core (Latest)
      sampleContextDir: app
      sampleRef: dotnetcore-2.1
      sampleRepo: https://github.com/redhat-developer/s2i-dotnetcore-ex.git
      supports: dotnet
      tags: builder,.net,dotnet,dotnetcore
    from:
      kind: ImageStreamTag
      name: "2.1"
    name: latest
    referencePolicy:
      type: Source
--- # image.openshift.io/v1 ImageStream openshift/dotnet-runtime
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  annotations:
    openshift.io/display-name: .NET Core Runtime
  name: dotnet-runtime
  namespace: openshift
spec:
  tags:
  - annotations:
      iconClass: icon-dotnet
      openshift.io/display-name: .NET Core Runtime 2.0
      supports: dotnet-runtime:2.0,dotnet-runtime
      tags: runtime,.net-runtime,dotnet-runtime,dotnetcore-runtime
      version: "2.0"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/dotnet/dotnet-20-runtime-rhel7:2.0
    name: "2.0"
    referencePolicy:
      type: Source
  - annotations:
      iconClass: icon-dotnet
      openshift.io/display-name: .NET Core Runtime 2.1
      supports: dotnet-runtime:2.1,dotnet-runtime
      tags: runtime,.net-runtime,dotnet-runtime,dotnetcore-runtime
      version: "2.1"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/dotnet/dotnet-21-runtime-rhel7:2.1
    name: "2.1"
    referencePolicy:
      type: Source
  - annotations:
      iconClass: icon-dotnet
      openshift.io/display-name: .NET Core Runtime (Latest)
      supports: dotnet-runtime
      tags: runtime,.net-runtime,dotnet-runtime,dotnetcore-runtime
    from:
      kind: ImageStreamTag
      name: "2.1"
    name: latest
    referencePolicy:
      type: Source
--- # image.openshift.io/v1 ImageStream openshift/httpd
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  annotations:
    openshift.io/display-name: Apache HTTP Server
  name: httpd
  namespace: openshift
spec:
  tags:
  - annotations:
      iconClass: icon-apache
      openshift.io/display-name: Apache HTTP Server 2.4
      sampleRepo: https://github.com/openshift/httpd-ex.git
      supports: httpd:2.4,httpd
      tags: builder,httpd
      version: "2.4"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/httpd-24-rhel7
    name: "2.4"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-apache
      openshift.io/display-name: Apache HTTP Server (Latest)
      sampleRepo: https://github.com/openshift/httpd-ex.git
      supports: httpd
      tags: builder,httpd
    from:
      kind: ImageStreamTag
      name: "2.4"
    name: latest
    referencePolicy:
      type: Local
--- # image.openshift.io/v1 ImageStream openshift/jenkins
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  annotations:
    openshift.io/display-name: Jenkins
  name: jenkins
  namespace: openshift
spec:
  tags:
  - annotations:
      iconClass: icon-jenkins
      openshift.io/display-name: Jenkins 1
      tags: hidden,jenkins
      version: 1.x
    from:
      kind: DockerImage
      name: registry.access.redhat.com/openshift3/jenkins-1-rhel7:latest
    name: "1"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-jenkins
      openshift.io/display-name: Jenkins 2
      tags: jenkins
      version: 2.x
    from:
      kind: DockerImage
      name: registry.access.redhat.com/openshift3/jenkins-2-rhel7:v3.10
    name: "2"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-jenkins
      openshift.io/display-name: Jenkins (Latest)
      tags: jenkins
    from:
      kind: ImageStreamTag
      name: "2"
    name: latest
    referencePolicy:
      type: Local
--- # image.openshift.io/v1 ImageStream openshift/mariadb
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  annotations:
    openshift.io/display-name: MariaDB
  name: mariadb
  namespace: openshift
spec:
  tags:
  - annotations:
      iconClass: icon-mariadb
      openshift.io/display-name: MariaDB 10.1
      tags: database,mariadb
      version: "10.1"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/mariadb-101-rhel7:latest
    name: "10.1"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-mariadb
      openshift.io/display-name: MariaDB 10.2
      tags: database,mariadb
      version: "10.2"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/mariadb-102-rhel7:latest
    name: "10.2"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-mariadb
      openshift.io/display-name: MariaDB (Latest)
      tags: database,mariadb
    from:
      kind: ImageStreamTag
      name: "10.2"
    name: latest
    referencePolicy:
      type: Local
--- # image.openshift.io/v1 ImageStream openshift/mongodb
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  annotations:
    openshift.io/display-name: MongoDB
  name: mongodb
  namespace: openshift
spec:
  tags:
  - annotations:
      iconClass: icon-mongodb
      openshift.io/display-name: MongoDB 2.4
      tags: hidden,database,mongodb
      version: "2.4"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/openshift3/mongodb-24-rhel7:latest
    name: "2.4"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-mongodb
      openshift.io/display-name: MongoDB 2.6
      tags: hidden,database,mongodb
      version: "2.6"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/mongodb-26-rhel7:latest
    name: "2.6"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-mongodb
      openshift.io/display-name: MongoDB 3.2
      tags: database,mongodb
      version: "3.2"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/mongodb-32-rhel7:latest
    name: "3.2"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-mongodb
      openshift.io/display-name: MongoDB 3.4
      tags: database,mongodb
      version: "3.4"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/mongodb-34-rhel7:latest
    name: "3.4"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-mongodb
      openshift.io/display-name: MongoDB (Latest)
      tags: database,mongodb
    from:
      kind: ImageStreamTag
      name: "3.4"
    name: latest
    referencePolicy:
      type: Local
--- # image.openshift.io/v1 ImageStream openshift/mysql
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  annotations:
    openshift.io/display-name: MySQL
  name: mysql
  namespace: openshift
spec:
  tags:
  - annotations:
      iconClass: icon-mysql-database
      openshift.io/display-name: MySQL 5.5
      tags: hidden,mysql
      version: "5.5"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/openshift3/mysql-55-rhel7:latest
    name: "5.5"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-mysql-database
      openshift.io/display-name: MySQL 5.6
      tags: hidden,mysql
      version: "5.6"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/mysql-56-rhel7:latest
    name: "5.6"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-mysql-database
      openshift.io/display-name: MySQL 5.7
      tags: mysql
      version: "5.7"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/mysql-57-rhel7:latest
    name: "5.7"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-mysql-database
      openshift.io/display-name: MySQL (Latest)
      tags: mysql
    from:
      kind: ImageStreamTag
      name: "5.7"
    name: latest
    referencePolicy:
      type: Local
--- # image.openshift.io/v1 ImageStream openshift/nginx
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  annotations:
    openshift.io/display-name: Nginx
  name: nginx
  namespace: openshift
spec:
  tags:
  - annotations:
      iconClass: icon-nginx
      openshift.io/display-name: Nginx 1.8
      sampleRepo: https://github.com/sclorg/nginx-ex.git
      supports: nginx:1.8,nginx
      tags: builder,nginx
      version: "1.8"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/nginx-18-rhel7:latest
    name: "1.8"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-nginx
      openshift.io/display-name: Nginx 1.10
      sampleRepo: https://github.com/sclorg/nginx-ex.git
      supports: nginx:1.10,nginx
      tags: builder,nginx
      version: "1.10"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/nginx-110-rhel7:latest
    name: "1.10"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-nginx
      openshift.io/display-name: Nginx 1.12
      sampleRepo: https://github.com/sclorg/nginx-ex.git
      supports: nginx:1.12,nginx
      tags: builder,nginx
      version: "1.12"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/nginx-112-rhel7:latest
    name: "1.12"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-nginx
      openshift.io/display-name: Nginx (Latest)
      sampleRepo: https://github.com/sclorg/nginx-ex.git
      supports: nginx
      tags: builder,nginx
    from:
      kind: ImageStreamTag
      name: "1.12"
    name: latest
    referencePolicy:
      type: Local
--- # image.openshift.io/v1 ImageStream openshift/nodejs
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  annotations:
    openshift.io/display-name: Node.js
  name: nodejs
  namespace: openshift
spec:
  tags:
  - annotations:
      iconClass: icon-nodejs
      openshift.io/display-name: Node.js 0.10
      sampleRepo: https://github.com/openshift/nodejs-ex.git
      supports: nodejs:0.10,nodejs
      tags: hidden,builder,nodejs
      version: "0.10"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/openshift3/nodejs-010-rhel7:latest
    name: "0.10"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-nodejs
      openshift.io/display-name: Node.js 4
      sampleRepo: https://github.com/openshift/nodejs-ex.git
      supports: nodejs:4,nodejs
      tags: hidden,builder,nodejs
      version: "4"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/nodejs-4-rhel7:latest
    name: "4"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-nodejs
      openshift.io/display-name: Node.js 6
      sampleRepo: https://github.com/openshift/nodejs-ex.git
      supports: nodejs:6,nodejs
      tags: builder,nodejs
      version: "6"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/nodejs-6-rhel7:latest
    name: "6"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-nodejs
      openshift.io/display-name: Node.js 8
      sampleRepo: https://github.com/openshift/nodejs-ex.git
      supports: nodejs:8,nodejs
      tags: builder,nodejs
      version: "8"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/nodejs-8-rhel7:latest
    name: "8"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-nodejs
      openshift.io/display-name: Node.js 8-RHOAR
      sampleRepo: https://github.com/openshift/nodejs-ex.git
      supports: nodejs:8,nodejs
      tags: builder,nodejs
      version: "8"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhoar-nodejs/nodejs-8
    name: 8-RHOAR
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-nodejs
      openshift.io/display-name: Node.js (Latest)
      sampleRepo: https://github.com/openshift/nodejs-ex.git
      supports: nodejs
      tags: builder,nodejs
    from:
      kind: ImageStreamTag
      name: "8"
    name: latest
    referencePolicy:
      type: Local
--- # image.openshift.io/v1 ImageStream openshift/perl
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  annotations:
    openshift.io/display-name: Perl
  name: perl
  namespace: openshift
spec:
  tags:
  - annotations:
      iconClass: icon-perl
      openshift.io/display-name: Perl 5.16
      sampleRepo: https://github.com/openshift/dancer-ex.git
      supports: perl:5.16,perl
      tags: hidden,builder,perl
      version: "5.16"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/openshift3/perl-516-rhel7:latest
    name: "5.16"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-perl
      openshift.io/display-name: Perl 5.20
      sampleRepo: https://github.com/openshift/dancer-ex.git
      supports: perl:5.20,perl
      tags: hidden,builder,perl
      version: "5.20"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/perl-520-rhel7:latest
    name: "5.20"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-perl
      openshift.io/display-name: Perl 5.24
      sampleRepo: https://github.com/openshift/dancer-ex.git
      supports: perl:5.24,perl
      tags: builder,perl
      version: "5.24"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/perl-524-rhel7:latest
    name: "5.24"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-perl
      openshift.io/display-name: Perl (Latest)
      sampleRepo: https://github.com/openshift/dancer-ex.git
      supports: perl
      tags: builder,perl
    from:
      kind: ImageStreamTag
      name: "5.24"
    name: latest
    referencePolicy:
      type: Local
--- # image.openshift.io/v1 ImageStream openshift/php
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  annotations:
    openshift.io/display-name: PHP
  name: php
  namespace: openshift
spec:
  tags:
  - annotations:
      iconClass: icon-php
      openshift.io/display-name: PHP 5.5
      sampleRepo: https://github.com/openshift/cakephp-ex.git
      supports: php:5.5,php
      tags: hidden,builder,php
      version: "5.5"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/openshift3/php-55-rhel7:latest
    name: "5.5"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-php
      openshift.io/display-name: PHP 5.6
      sampleRepo: https://github.com/openshift/cakephp-ex.git
      supports: php:5.6,php
      tags: hidden,builder,php
      version: "5.6"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/php-56-rhel7:latest
    name: "5.6"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-php
      openshift.io/display-name: PHP 7.0
      sampleRepo: https://github.com/openshift/cakephp-ex.git
      supports: php:7.0,php
      tags: builder,php
      version: "7.0"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/php-70-rhel7:latest
    name: "7.0"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-php
      openshift.io/display-name: PHP 7.1
      sampleRepo: https://github.com/openshift/cakephp-ex.git
      supports: php:7.1,php
      tags: builder,php
      version: "7.1"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/php-71-rhel7:latest
    name: "7.1"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-php
      openshift.io/display-name: PHP (Latest)
      sampleRepo: https://github.com/openshift/cakephp-ex.git
      supports: php
      tags: builder,php
    from:
      kind: ImageStreamTag
      name: "7.1"
    name: latest
    referencePolicy:
      type: Local
--- # image.openshift.io/v1 ImageStream openshift/postgresql
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  annotations:
    openshift.io/display-name: PostgreSQL
  name: postgresql
  namespace: openshift
spec:
  tags:
  - annotations:
      iconClass: icon-postgresql
      openshift.io/display-name: PostgreSQL 9.2
      tags: hidden,database,postgresql
      version: "9.2"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/openshift3/postgresql-92-rhel7:latest
    name: "9.2"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-postgresql
      openshift.io/display-name: PostgreSQL 9.4
      tags: hidden,database,postgresql
      version: "9.4"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/postgresql-94-rhel7:latest
    name: "9.4"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-postgresql
      openshift.io/display-name: PostgreSQL 9.5
      tags: database,postgresql
      version: "9.5"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/postgresql-95-rhel7:latest
    name: "9.5"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-postgresql
      openshift.io/display-name: PostgreSQL 9.6
      tags: database,postgresql
      version: "9.6"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/postgresql-96-rhel7:latest
    name: "9.6"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-postgresql
      openshift.io/display-name: PostgreSQL (Latest)
      tags: database,postgresql
    from:
      kind: ImageStreamTag
      name: "9.6"
    name: latest
    referencePolicy:
      type: Local
--- # image.openshift.io/v1 ImageStream openshift/python
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  annotations:
    openshift.io/display-name: Python
  name: python
  namespace: openshift
spec:
  tags:
  - annotations:
      iconClass: icon-python
      openshift.io/display-name: Python 2.7
      sampleRepo: https://github.com/openshift/django-ex.git
      supports: python:2.7,python
      tags: builder,python
      version: "2.7"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/python-27-rhel7:latest
    name: "2.7"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-python
      openshift.io/display-name: Python 3.3
      sampleRepo: https://github.com/openshift/django-ex.git
      supports: python:3.3,python
      tags: hidden,builder,python
      version: "3.3"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/openshift3/python-33-rhel7:latest
    name: "3.3"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-python
      openshift.io/display-name: Python 3.4
      sampleRepo: https://github.com/openshift/django-ex.git
      supports: python:3.4,python
      tags: hidden,builder,python
      version: "3.4"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/python-34-rhel7:latest
    name: "3.4"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-python
      openshift.io/display-name: Python 3.5
      sampleRepo: https://github.com/openshift/django-ex.git
      supports: python:3.5,python
      tags: builder,python
      version: "3.5"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/python-35-rhel7:latest
    name: "3.5"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-python
      openshift.io/display-name: Python 3.6
      sampleRepo: https://github.com/openshift/django-ex.git
      supports: python:3.6,python
      tags: builder,python
      version: "3.6"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/python-36-rhel7:latest
    name: "3.6"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-python
      openshift.io/display-name: Python (Latest)
      sampleRepo: https://github.com/openshift/django-ex.git
      supports: python
      tags: builder,python
    from:
      kind: ImageStreamTag
      name: "3.6"
    name: latest
    referencePolicy:
      type: Local
--- # image.openshift.io/v1 ImageStream openshift/redis
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  annotations:
    openshift.io/display-name: Redis
  name: redis
  namespace: openshift
spec:
  tags:
  - annotations:
      iconClass: icon-redis
      openshift.io/display-name: Redis 3.2
      tags: redis
      version: "3.2"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/redis-32-rhel7:latest
    name: "3.2"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-redis
      openshift.io/display-name: Redis (Latest)
      tags: redis
    from:
      kind: ImageStreamTag
      name: "3.2"
    name: latest
    referencePolicy:
      type: Local
--- # image.openshift.io/v1 ImageStream openshift/ruby
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  annotations:
    openshift.io/display-name: Ruby
  name: ruby
  namespace: openshift
spec:
  tags:
  - annotations:
      iconClass: icon-ruby
      openshift.io/display-name: Ruby 2.0
      sampleRepo: https://github.com/openshift/ruby-ex.git
      supports: ruby:2.0,ruby
      tags: hidden,builder,ruby
      version: "2.0"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/openshift3/ruby-20-rhel7:latest
    name: "2.0"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-ruby
      openshift.io/display-name: Ruby 2.2
      sampleRepo: https://github.com/openshift/ruby-ex.git
      supports: ruby:2.2,ruby
      tags: hidden,builder,ruby
      version: "2.2"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/ruby-22-rhel7:latest
    name: "2.2"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-ruby
      openshift.io/display-name: Ruby 2.3
      sampleRepo: https://github.com/openshift/ruby-ex.git
      supports: ruby:2.3,ruby
      tags: builder,ruby
      version: "2.3"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/ruby-23-rhel7:latest
    name: "2.3"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-ruby
      openshift.io/display-name: Ruby 2.4
      sampleRepo: https://github.com/openshift/ruby-ex.git
      supports: ruby:2.4,ruby
      tags: builder,ruby
      version: "2.4"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/ruby-24-rhel7:latest
    name: "2.4"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-ruby
      openshift.io/display-name: Ruby 2.5
      sampleRepo: https://github.com/openshift/ruby-ex.git
      supports: ruby:2.5,ruby
      tags: builder,ruby
      version: "2.5"
    from:
      kind: DockerImage
      name: registry.access.redhat.com/rhscl/ruby-25-rhel7:latest
    name: "2.5"
    referencePolicy:
      type: Local
  - annotations:
      iconClass: icon-ruby
      openshift.io/display-name: Ruby (Latest)
      sampleRepo: https://github.com/openshift/ruby-ex.git
      supports: ruby
      tags: builder,ruby
    from:
      kind: ImageStreamTag
      name: "2.5"
    name: latest
    referencePolicy:
      type: Local
