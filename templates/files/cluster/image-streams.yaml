# The default image streams of 3.10.
#
# A stream:
#   icon       the console's icon, if not the stream's name
#   keywords   the console's categories; "builder" offers the image for source builds
#   supports   what new-app matches source code against
#   sample     a repository that the console offers to build, and sampleDir within it
#   direct     pods pull from the image's own registry, not through the cluster's
# A tag:
#   origin, enterprise   each product's image, the latter without its registry
#   version    if not the tag
#   hidden     kept for what already uses it, and not offered
#   latest     "latest" follows the last such tag that the product has

- name: dotnet
  title: .NET Core
  keywords: builder .net dotnet dotnetcore
  supports: dotnet
  sample: https://github.com/redhat-developer/s2i-dotnetcore-ex.git
  sampleDir: app
  direct: true
  tags:
  - {tag: "1.0", sampleRef: dotnetcore-1.0, enterprise: "dotnet/dotnetcore-10-rhel7:1.0"}
  - {tag: "1.1", sampleRef: dotnetcore-1.1, enterprise: "dotnet/dotnetcore-11-rhel7:1.1"}
  - {tag: "2.0", latest: true, sampleRef: dotnetcore-2.0, origin: "registry.centos.org/dotnet/dotnet-20-centos7:latest", enterprise: "dotnet/dotnet-20-rhel7:2.0"}
  - {tag: "2.1", latest: true, sampleRef: dotnetcore-2.1, enterprise: "dotnet/dotnet-21-rhel7:2.1"}

- name: dotnet-runtime
  title: .NET Core Runtime
  icon: dotnet
  keywords: runtime .net-runtime dotnet-runtime dotnetcore-runtime
  supports: dotnet-runtime
  direct: true
  tags:
  - {tag: "2.0", latest: true, origin: "registry.centos.org/dotnet/dotnet-20-runtime-centos7:latest", enterprise: "dotnet/dotnet-20-runtime-rhel7:2.0"}
  - {tag: "2.1", latest: true, enterprise: "dotnet/dotnet-21-runtime-rhel7:2.1"}

- name: httpd
  title: Apache HTTP Server
  icon: apache
  keywords: builder httpd
  supports: httpd
  sample: https://github.com/openshift/httpd-ex.git
  tags:
  - {tag: "2.4", latest: true, origin: "docker.io/centos/httpd-24-centos7:latest", enterprise: "rhscl/httpd-24-rhel7"}

- name: jenkins
  title: Jenkins
  keywords: jenkins
  tags:
  - {tag: "1", version: "1.x", hidden: true, origin: "docker.io/openshift/jenkins-1-centos7:latest", enterprise: "openshift3/jenkins-1-rhel7:latest"}
  - {tag: "2", version: "2.x", latest: true, origin: "docker.io/openshift/jenkins-2-centos7:v3.10", enterprise: "openshift3/jenkins-2-rhel7:v3.10"}

- name: mariadb
  title: MariaDB
  keywords: database mariadb
  tags:
  - {tag: "10.1", origin: "docker.io/centos/mariadb-101-centos7:latest", enterprise: "rhscl/mariadb-101-rhel7:latest"}
  - {tag: "10.2", latest: true, origin: "docker.io/centos/mariadb-102-centos7:latest", enterprise: "rhscl/mariadb-102-rhel7:latest"}

- name: mongodb
  title: MongoDB
  keywords: database mongodb
  tags:
  - {tag: "2.4", hidden: true, origin: "docker.io/openshift/mongodb-24-centos7:latest", enterprise: "openshift3/mongodb-24-rhel7:latest"}
  - {tag: "2.6", hidden: true, origin: "docker.io/centos/mongodb-26-centos7:latest", enterprise: "rhscl/mongodb-26-rhel7:latest"}
  - {tag: "3.2", origin: "docker.io/centos/mongodb-32-centos7:latest", enterprise: "rhscl/mongodb-32-rhel7:latest"}
  - {tag: "3.4", latest: true, origin: "docker.io/centos/mongodb-34-centos7:latest", enterprise: "rhscl/mongodb-34-rhel7:latest"}

- name: mysql
  title: MySQL
  icon: mysql-database
  keywords: mysql
  tags:
  - {tag: "5.5", hidden: true, origin: "docker.io/openshift/mysql-55-centos7:latest", enterprise: "openshift3/mysql-55-rhel7:latest"}
  - {tag: "5.6", hidden: true, origin: "docker.io/centos/mysql-56-centos7:latest", enterprise: "rhscl/mysql-56-rhel7:latest"}
  - {tag: "5.7", latest: true, origin: "docker.io/centos/mysql-57-centos7:latest", enterprise: "rhscl/mysql-57-rhel7:latest"}

- name: nginx
  title: Nginx
  keywords: builder nginx
  supports: nginx
  sample: https://github.com/sclorg/nginx-ex.git
  tags:
  - {tag: "1.8", origin: "docker.io/centos/nginx-18-centos7:latest", enterprise: "rhscl/nginx-18-rhel7:latest"}
  - {tag: "1.10", origin: "docker.io/centos/nginx-110-centos7:latest", enterprise: "rhscl/nginx-110-rhel7:latest"}
  - {tag: "1.12", latest: true, origin: "docker.io/centos/nginx-112-centos7:latest", enterprise: "rhscl/nginx-112-rhel7:latest"}

- name: nodejs
  title: Node.js
  keywords: builder nodejs
  supports: nodejs
  sample: https://github.com/openshift/nodejs-ex.git
  tags:
  - {tag: "0.10", hidden: true, origin: "docker.io/openshift/nodejs-010-centos7:latest", enterprise: "openshift3/nodejs-010-rhel7:latest"}
  - {tag: "4", hidden: true, origin: "docker.io/centos/nodejs-4-centos7:latest", enterprise: "rhscl/nodejs-4-rhel7:latest"}
  - {tag: "6", origin: "docker.io/centos/nodejs-6-centos7:latest", enterprise: "rhscl/nodejs-6-rhel7:latest"}
  - {tag: "8", latest: true, origin: "docker.io/centos/nodejs-8-centos7:latest", enterprise: "rhscl/nodejs-8-rhel7:latest"}
  - {tag: "8-RHOAR", version: "8", enterprise: "rhoar-nodejs/nodejs-8"}

- name: perl
  title: Perl
  keywords: builder perl
  supports: perl
  sample: https://github.com/openshift/dancer-ex.git
  tags:
  - {tag: "5.16", hidden: true, origin: "docker.io/openshift/perl-516-centos7:latest", enterprise: "openshift3/perl-516-rhel7:latest"}
  - {tag: "5.20", hidden: true, origin: "docker.io/centos/perl-520-centos7:latest", enterprise: "rhscl/perl-520-rhel7:latest"}
  - {tag: "5.24", latest: true, origin: "docker.io/centos/perl-524-centos7:latest", enterprise: "rhscl/perl-524-rhel7:latest"}

- name: php
  title: PHP
  keywords: builder php
  supports: php
  sample: https://github.com/openshift/cakephp-ex.git
  tags:
  - {tag: "5.5", hidden: true, origin: "docker.io/openshift/php-55-centos7:latest", enterprise: "openshift3/php-55-rhel7:latest"}
  - {tag: "5.6", hidden: true, origin: "docker.io/centos/php-56-centos7:latest", enterprise: "rhscl/php-56-rhel7:latest"}
  - {tag: "7.0", origin: "docker.io/centos/php-70-centos7:latest", enterprise: "rhscl/php-70-rhel7:latest"}
  - {tag: "7.1", latest: true, origin: "docker.io/centos/php-71-centos7:latest", enterprise: "rhscl/php-71-rhel7:latest"}

- name: postgresql
  title: PostgreSQL
  keywords: database postgresql
  tags:
  - {tag: "9.2", hidden: true, origin: "docker.io/openshift/postgresql-92-centos7:latest", enterprise: "openshift3/postgresql-92-rhel7:latest"}
  - {tag: "9.4", hidden: true, origin: "docker.io/centos/postgresql-94-centos7:latest", enterprise: "rhscl/postgresql-94-rhel7:latest"}
  - {tag: "9.5", origin: "docker.io/centos/postgresql-95-centos7:latest", enterprise: "rhscl/postgresql-95-rhel7:latest"}
  - {tag: "9.6", latest: true, origin: "docker.io/centos/postgresql-96-centos7:latest", enterprise: "rhscl/postgresql-96-rhel7:latest"}

- name: python
  title: Python
  keywords: builder python
  supports: python
  sample: https://github.com/openshift/django-ex.git
  tags:
  - {tag: "2.7", origin: "docker.io/centos/python-27-centos7:latest", enterprise: "rhscl/python-27-rhel7:latest"}
  - {tag: "3.3", hidden: true, origin: "docker.io/openshift/python-33-centos7:latest", enterprise: "openshift3/python-33-rhel7:latest"}
  - {tag: "3.4", hidden: true, origin: "docker.io/centos/python-34-centos7:latest", enterprise: "rhscl/python-34-rhel7:latest"}
  - {tag: "3.5", origin: "docker.io/centos/python-35-centos7:latest", enterprise: "rhscl/python-35-rhel7:latest"}
  - {tag: "3.6", latest: true, origin: "docker.io/centos/python-36-centos7:latest", enterprise: "rhscl/python-36-rhel7:latest"}

- name: redis
  title: Redis
  keywords: redis
  tags:
  - {tag: "3.2", latest: true, origin: "docker.io/centos/redis-32-centos7:latest", enterprise: "rhscl/redis-32-rhel7:latest"}

- name: ruby
  title: Ruby
  keywords: builder ruby
  supports: ruby
  sample: https://github.com/openshift/ruby-ex.git
  tags:
  - {tag: "2.0", hidden: true, origin: "docker.io/openshift/ruby-20-centos7:latest", enterprise: "openshift3/ruby-20-rhel7:latest"}
  - {tag: "2.2", hidden: true, origin: "docker.io/centos/ruby-22-centos7:latest", enterprise: "rhscl/ruby-22-rhel7:latest"}
  - {tag: "2.3", origin: "docker.io/centos/ruby-23-centos7:latest", enterprise: "rhscl/ruby-23-rhel7:latest"}
  - {tag: "2.4", origin: "docker.io/centos/ruby-24-centos7:latest", enterprise: "rhscl/ruby-24-rhel7:latest"}
  - {tag: "2.5", latest: true, origin: "docker.io/centos/ruby-25-centos7:latest", enterprise: "rhscl/ruby-25-rhel7:latest"}

- name: wildfly
  title: WildFly
  keywords: builder wildfly java
  supports: jee,java
  sample: https://github.com/openshift/openshift-jee-sample.git
  tags:
  - {tag: "8.1", origin: "docker.io/openshift/wildfly-81-centos7:latest"}
  - {tag: "9.0", origin: "docker.io/openshift/wildfly-90-centos7:latest"}
  - {tag: "10.0", origin: "docker.io/openshift/wildfly-100-centos7:latest"}
  - {tag: "10.1", origin: "docker.io/openshift/wildfly-101-centos7:latest"}
  - {tag: "11.0", origin: "docker.io/openshift/wildfly-110-centos7:latest"}
  - {tag: "12.0", latest: true, origin: "docker.io/openshift/wildfly-120-centos7:latest"}
