<?xml version="1.0"?>
<?style a?><!--top--><r xmlns:p="urn:p" xml:lang="en-GB" n="0"><a xml:id="i1" n="1">one<b n="2">two</b><!--c1--><b n="3" p:k="x"><a n="4"><b n="5">5</b><c/></a></b>tail</a> <a n="6" ref="i2 i1" xml:lang="DE"><?go now?><c n="7.5">  7.5 </c><p:b n="-8" k="y">é😀z</p:b><b><![CDATA[<raw>]]></b></a><p:c xml:id="i2"><a/><?stop?><a n="x">a  b
 c</a></p:c><div mod="2"><and>3</and><text>4</text></div></r><!--end-->
