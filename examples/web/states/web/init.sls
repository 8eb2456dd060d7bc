nginx:
  pkg.installed: []
  service.running:
    - enable: true
    - reload: true
    - require:
      - pkg: nginx

{% for site, title in pillar['web']['sites'].items() %}
/srv/www/{{ site }}/index.html:
  file.managed:
    - contents: <h1>{{ title | e }}</h1>
    - makedirs: true

/etc/nginx/conf.d/{{ site }}.conf:
  file.managed:
    - source: salt://web/files/site.conf.jinja
    - template: jinja
    - context:
        site: {{ site }}
    - require:
      - pkg: nginx
    - watch_in:
      - service: nginx
{% endfor %}
