page_assets = {
  'page_style': files('document.css', 'views.css'),
  'page_script': files('basics.js', 'selection.js', 'tree.js', 'model.js', 'explorer.js', 'lists.js', 'maps.js',
    'colours.js', 'painter.js', 'picture.js', 'chain.js', 'timeline.js', 'main.js'),
}

foreach name, parts : page_assets
  analyzer_sources += custom_target(name, input: parts, output: name + '.c',
    command: [find_program('python3'), files('embed.py'), name, '@OUTPUT@', '@INPUT@'])
endforeach
